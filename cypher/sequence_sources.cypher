// The sequences of these scenarios, with their sources.
MATCH (s:Scenario)-[:HAS_SEQUENCE]->(q:Sequence)
WHERE s.id IN $scenarios
RETURN DISTINCT s.id AS scenario, q.id AS id, q.key AS key, q.sources AS sources, q.place AS place,
  q.origin AS origin, q.labels AS labels
