UNWIND $rows AS id
MATCH (s:Scenario {id: id})
MATCH (s)-[:HAS_EVENT]->(e:Event)-[r:EXPANDS_TO]->(t:Scenario)
RETURN s.id AS scenario, e.id AS event, t.id AS target, r.confidence AS confidence
