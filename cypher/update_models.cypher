UNWIND $rows AS row
MATCH (m:Model {id: row.id})
SET m.made_from = row.made_from, m.encoder = row.encoder
