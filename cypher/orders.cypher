MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:BEFORE]->(b:Event)
RETURN a.id AS source, b.id AS target,
  coalesce(r.confidence, 1.0) AS confidence, coalesce(r.ranker_score, 0.5) AS ranker_score,
  coalesce(r.support, 0) AS support, coalesce(r.against, 0) AS against
ORDER BY a.position, b.position
