// The sequences of these scenarios, and those from these sources.
MATCH (s:Scenario)-[:HAS_SEQUENCE]->(q:Sequence)
UNWIND q.sources AS source
WITH s, q, source
WHERE s.id IN $scenarios OR source IN $sources
RETURN DISTINCT s.id AS scenario, q.id AS id, q.key AS key, q.sources AS sources, q.place AS place,
  q.origin AS origin, q.labels AS labels
