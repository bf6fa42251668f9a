MATCH (e:Event)-[r:BEFORE]->(:Event {id: $event})
RETURN e.id AS id,
  coalesce(r.confidence, 1.0) AS confidence, coalesce(r.ranker_score, 0.5) AS ranker_score,
  coalesce(r.support, 0) AS support, coalesce(r.against, 0) AS against
ORDER BY e.position
