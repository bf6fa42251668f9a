UNWIND $rows AS id
MATCH (n:%(name)s {id: id})
DETACH DELETE n
