MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)-[r:EXPANDS_TO]->(t:Scenario)
RETURN e.id AS event, t.id AS target, t.name AS name, r.confidence AS confidence
