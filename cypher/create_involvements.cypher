UNWIND $rows AS row
MATCH (e:Event {id: row.event})
MATCH (p:Participant {id: row.participant})
CREATE (e)-[:INVOLVES {support: row.support}]->(p)
