MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:NEXT]->(b:Event)
RETURN a.id AS source, b.id AS target, coalesce(r.probability, 0.0) AS probability
ORDER BY a.position, b.position
