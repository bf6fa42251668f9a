MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)
WHERE q.flag IS NOT NULL
RETURN q.id AS id, q.flag AS flag
