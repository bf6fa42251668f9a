UNWIND $rows AS id
MATCH (t:Step {id: id})
DETACH DELETE t
