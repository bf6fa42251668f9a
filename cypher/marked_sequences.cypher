// Some scenarios' sequences that have an origin or labels.
MATCH (s:Scenario)-[:HAS_SEQUENCE]->(q:Sequence)
WHERE s.id IN $scenarios AND (q.origin IS NOT NULL OR q.labels IS NOT NULL)
RETURN s.id AS scenario, q.id AS id, q.sources AS sources, q.origin AS origin, q.labels AS labels
