MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)-[:HAS_STEP]->(t:Step)
RETURN q.id AS sequence, collect(t.slot) AS slots, collect(t.text) AS texts
