UNWIND $rows AS id
MATCH (:%(source)s {id: id})-[:%(name)s]->(n:%(target)s)
WHERE n.%(proof)s IS NOT NULL
RETURN DISTINCT n.id AS id
