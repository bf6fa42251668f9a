UNWIND $rows AS id
MATCH (:%(source)s {id: id})-[:%(name)s]->(n:%(target)s)
RETURN DISTINCT n.id AS id
