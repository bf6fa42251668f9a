UNWIND $rows AS row
MATCH (s:Scenario {id: row.scenario})
MATCH (e:Event {id: row.id})
CREATE (s)-[:HAS_EVENT]->(e)
