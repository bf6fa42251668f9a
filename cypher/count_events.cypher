MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event)
RETURN s.id AS id, count(e) AS total
