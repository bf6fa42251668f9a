UNWIND $rows AS row
MATCH (:%(source)s {id: row.source_id})-[n:%(name)s]->(:%(target)s {id: row.target_id})
DELETE n
