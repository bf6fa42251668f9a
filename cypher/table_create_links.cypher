UNWIND $rows AS row
MATCH (a:%(source)s {id: row.source_id})
MATCH (b:%(target)s {id: row.target_id})
CREATE (a)-[:%(name)s %(properties)s]->(b)
