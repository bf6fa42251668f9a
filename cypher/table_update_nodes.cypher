UNWIND $rows AS row
MATCH (n:%(name)s {id: row.id})
SET %(assignments)s
