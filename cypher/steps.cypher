MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)-[:HAS_STEP]->(t:Step)
RETURN q.id AS sequence, t.text AS text
ORDER BY t.slot
