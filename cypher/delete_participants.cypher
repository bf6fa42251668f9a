UNWIND $rows AS id
MATCH (p:Participant {id: id})
DETACH DELETE p
