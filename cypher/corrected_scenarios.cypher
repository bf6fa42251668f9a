MATCH (s:Scenario)-[:HAS_CORRECTION]->(:Correction)
WHERE s.id IN $scenarios
RETURN DISTINCT s.id AS id
