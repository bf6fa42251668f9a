UNWIND $rows AS row
MATCH (t:Step {id: row.step})
MATCH (e:Event {id: row.event})
CREATE (t)-[:PARAPHRASE_OF {
  score: row.score, part: row.part, wording: row.wording, later_parts: row.later_parts
}]->(e)
