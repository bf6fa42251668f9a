MATCH (s:Scenario)-[:HAS_CORRECTION]->(c:Correction)
WHERE c.data STARTS WITH '{"kind": "link"' OR c.data STARTS WITH '{"kind": "unlink"'
RETURN DISTINCT s.id AS id
