MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)
RETURN q.id AS id, q.key AS key, q.source AS source, q.flag AS flag, q.origin AS origin,
  q.labels AS labels
ORDER BY q.source, q.place, q.id
