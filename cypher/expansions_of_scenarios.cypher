MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event)-[r:EXPANDS_TO]->(t:Scenario)
WHERE s.id IN $scenarios
RETURN s.id AS scenario, e.id AS event, t.id AS target, r.confidence AS confidence
