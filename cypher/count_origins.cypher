MATCH (s:Scenario)-[:HAS_SEQUENCE]->(q:Sequence)
WHERE q.origin IS NOT NULL
RETURN s.id AS id, q.origin AS origin, count(q) AS total
