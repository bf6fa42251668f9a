MATCH (s:Scenario)
WHERE s.id IN $scenarios AND s.revision IS NOT NULL
RETURN s.id AS id, s.name AS name, s.stale AS stale, s.revision AS revision,
  s.settings AS settings, s.digest AS digest, s.former_names AS former_names,
  s.model_written AS model_written
