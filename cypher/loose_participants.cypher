// An owner who deletes an event leaves those who took part only in it.
MATCH (p:Participant)
WHERE NOT EXISTS { MATCH (:Event)-[:INVOLVES]->(p) }
RETURN p.id AS id, p.label AS label
