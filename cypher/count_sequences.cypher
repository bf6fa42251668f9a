MATCH (s:Scenario)-[:HAS_SEQUENCE]->(q:Sequence)
RETURN s.id AS id, count(q) AS total
