UNWIND $rows AS row
MATCH (s:Scenario {id: row.id})
SET s.name = row.name, s.stale = row.stale, s.revision = row.revision,
  s.settings = row.settings, s.digest = row.digest, s.former_names = row.former_names,
  s.model_written = row.model_written
