MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:ALTERNATIVE_TO]->(b:Event)
RETURN a.id AS source, b.id AS target, coalesce(r.confidence, 1.0) AS confidence
ORDER BY a.position, b.position
