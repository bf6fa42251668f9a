MATCH (:Scenario {id: $scenario})-[:HAS_SEQUENCE]->(q:Sequence)
RETURN count(q) AS total
