UNWIND $rows AS id
MATCH (t:Step {id: id})
RETURN t.id AS id
