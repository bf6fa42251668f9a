MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:ALTERNATIVE_TO]->(b:Event)
WHERE a.position < b.position
RETURN a.id AS source, b.id AS target, r.confidence AS confidence
ORDER BY a.position, b.position
