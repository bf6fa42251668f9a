UNWIND $rows AS id
MATCH (:Scenario {id: id})-[:HAS_EVENT]->(:Event)-[r:EXPANDS_TO]->(:Scenario)
DELETE r
