MATCH (s:Scenario)-[:HAS_EVENT]->(:Event {id: $event})
RETURN s.id AS id
