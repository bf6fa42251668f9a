UNWIND $rows AS row
MATCH (e:Event {id: row.event})
MATCH (t:Scenario {id: row.target})
CREATE (e)-[:EXPANDS_TO {confidence: row.confidence}]->(t)
