MATCH (e:Event)-[r:PRECEDES]->(:Event {id: $event})
RETURN e.id AS id, r.confidence AS confidence, r.ranker_score AS ranker_score,
  r.support AS support, r.against AS against
ORDER BY e.position
