// A Participant node with no wordings is someone else's.
MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)-[r:INVOLVES]->(p:Participant)
WHERE p.wordings IS NOT NULL
RETURN p.id AS id, p.label AS label, p.wordings AS wordings, e.id AS event,
  coalesce(r.support, 1) AS support, coalesce(p.kind, '') AS kind
ORDER BY e.position, p.label
