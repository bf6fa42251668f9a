UNWIND $rows AS row
MATCH (e:Event {id: row.event})
MATCH (p:Participant {id: row.id})
CREATE (e)-[:INVOLVES {support: row.support}]->(p)
