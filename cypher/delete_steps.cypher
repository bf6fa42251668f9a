UNWIND $rows AS id
MATCH (:Sequence {id: id})-[:HAS_STEP]->(t:Step)
DETACH DELETE t
