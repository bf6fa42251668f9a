UNWIND $rows AS row
MATCH (q:Sequence {id: row.id})
SET q.flag = row.flag
