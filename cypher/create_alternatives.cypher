UNWIND $rows AS row
MATCH (a:Event {id: row.source})
MATCH (b:Event {id: row.target})
CREATE (a)-[:ALTERNATIVE_TO {confidence: row.confidence}]->(b)
