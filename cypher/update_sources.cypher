UNWIND $rows AS row
MATCH (q:Sequence {id: row.id})
SET q.source = row.source, q.sources = row.sources, q.labels = row.labels
