UNWIND $rows AS id
MATCH (n:%(name)s {id: id})
RETURN %(returned)s
