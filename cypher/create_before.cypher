UNWIND $rows AS row
MATCH (a:Event {id: row.source})
MATCH (b:Event {id: row.target})
CREATE (a)-[:BEFORE {
  confidence: row.confidence, ranker_score: row.ranker_score,
  support: row.support, against: row.against
}]->(b)
