UNWIND $rows AS row
MATCH (s:Scenario {id: row.id})
SET s.name = row.name, s.stale = row.stale, s.revision = row.revision
