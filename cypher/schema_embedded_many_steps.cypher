// As `steps`, in an order of joins that is twice as fast for a large scenario, but not for others.
// Slots that only count up are left out.
MATCH (s:Scenario {id: $scenario})-[a:HAS_SEQUENCE]->(q:Sequence)-[b:HAS_STEP]->(t:Step)
HINT (t JOIN b) JOIN ((s JOIN a) JOIN q)
WITH q.id AS sequence, collect(t.slot) AS slots, collect(t.text) AS texts
RETURN sequence, CASE WHEN slots = range(1, size(slots)) THEN NULL ELSE slots END AS slots, texts
