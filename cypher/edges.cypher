MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:PRECEDES]->(b:Event)
RETURN a.id AS source, b.id AS target, r.confidence AS confidence,
  r.ranker_score AS ranker_score, r.support AS support, r.against AS against
ORDER BY a.position, b.position
