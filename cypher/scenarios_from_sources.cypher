// The scenarios that have a sequence from one of these sources.
MATCH (s:Scenario)-[:HAS_SEQUENCE]->(q:Sequence)
UNWIND q.sources AS source
WITH s.id AS id, source
WHERE source IN $sources
RETURN DISTINCT id
