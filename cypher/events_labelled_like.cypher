MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event)
WHERE toLower(e.label) =~ $pattern
RETURN s.id AS scenario, e.id AS id, e.label AS label
