// The orders that the owner asserted, and all that follow from them.
MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(a:Event)-[r:BEFORE]->(b:Event)
WHERE r.confidence >= 1
RETURN a.id AS source, b.id AS target
