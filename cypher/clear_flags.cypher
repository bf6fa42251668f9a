UNWIND $rows AS id
MATCH (:Scenario {id: id})-[:HAS_SEQUENCE]->(q:Sequence)
WHERE q.flag IS NOT NULL
SET q.flag = NULL
