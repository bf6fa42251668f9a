UNWIND $rows AS id
MATCH (t:Scenario {id: id})
MATCH (s:Scenario)-[:HAS_EVENT]->(:Event)-[:EXPANDS_TO]->(t)
RETURN DISTINCT s.id AS id
