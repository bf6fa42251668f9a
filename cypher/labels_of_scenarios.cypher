MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event)
WHERE s.id IN $scenarios
RETURN s.id AS scenario, e.id AS id, e.label AS label
