MATCH (e:Event)-[:EXPANDS_TO]->(:Scenario)
RETURN DISTINCT e.id AS id
