// Nodes that live on are updated in place, so that links which users made to them last.
UNWIND $rows AS row
MATCH (n:%(name)s {id: row.id})
SET %(assignments)s
