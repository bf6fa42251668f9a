UNWIND $rows AS row
MATCH (q:Sequence {id: row.sequence})
CREATE (q)-[:HAS_STEP]->(:Step {id: row.id, slot: row.slot, text: row.text})
