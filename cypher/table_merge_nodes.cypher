UNWIND $rows AS row
MERGE (n:%(name)s {id: row.id})
SET %(assignments)s
