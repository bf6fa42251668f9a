MATCH (s:Scenario)
WHERE s.revision IS NOT NULL AND (s.stale OR $every)
RETURN s.id AS id, s.name AS name
