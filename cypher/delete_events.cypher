UNWIND $rows AS id
MATCH (e:Event {id: id})
DETACH DELETE e
