UNWIND $rows AS id
MATCH (c:Correction {id: id})
DETACH DELETE c
