UNWIND $rows AS id
MATCH (q:Sequence {id: id})
DETACH DELETE q
