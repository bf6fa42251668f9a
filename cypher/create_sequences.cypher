UNWIND $rows AS row
MATCH (s:Scenario {id: row.scenario})
CREATE (s)-[:HAS_SEQUENCE]->(:Sequence {
  id: row.id, key: row.key, source: row.source, sources: [row.path], place: row.place,
  origin: row.origin, labels: row.labels
})
