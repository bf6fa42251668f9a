UNWIND $rows AS row
MATCH (s:Scenario {id: row.scenario})
CREATE (s)-[:HAS_EVENT]->(:%(name)s %(properties)s)
