// A scenario's sequences that have an origin or labels.
MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)
WHERE q.origin IS NOT NULL OR q.labels IS NOT NULL
RETURN q.id AS id, q.sources AS sources, q.origin AS origin, q.labels AS labels
