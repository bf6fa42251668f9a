UNWIND $rows AS row
MATCH (t:Step {id: row.step})
MATCH (e:Event {id: row.event})
CREATE (t)-[:PARAPHRASE_OF {score: row.score, part: row.part, wording: row.wording}]->(e)
