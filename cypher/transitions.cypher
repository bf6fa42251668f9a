MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:NEXT]->(b:Event)
RETURN a.id AS source, b.id AS target, r.probability AS probability
ORDER BY a.position, b.position
