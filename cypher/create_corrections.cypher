UNWIND $rows AS row
MATCH (s:Scenario {id: row.scenario})
CREATE (s)-[:HAS_CORRECTION]->(:Correction {id: row.id, number: row.number, data: row.data})
