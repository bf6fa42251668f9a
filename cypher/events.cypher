MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)
RETURN e.id AS id, e.label AS label, e.support AS support, e.frequency AS frequency,
  e.position AS position, e.is_optional AS is_optional, e.repeats AS repeats
ORDER BY position
