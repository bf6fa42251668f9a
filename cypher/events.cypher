MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)
RETURN DISTINCT e.id AS id, coalesce(e.label, e.id) AS label, coalesce(e.support, 0) AS support,
  coalesce(e.frequency, 0.0) AS frequency, coalesce(e.position, 1.0) AS position,
  coalesce(e.is_optional, false) AS is_optional, coalesce(e.repeats, false) AS repeats
ORDER BY position, id
