UNWIND $rows AS id
MATCH (s:Scenario {id: id})
MATCH (s)-[:HAS_EVENT]->(e:Event)
RETURN s.id AS scenario, e.id AS id, e.label AS label
