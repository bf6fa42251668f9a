// In two parts, the embedded engine shares a large scenario between its threads.
MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)
WITH q
MATCH (q)-[:HAS_STEP]->(t:Step)
RETURN q.id AS sequence, collect(t.slot) AS slots, collect(t.text) AS texts
