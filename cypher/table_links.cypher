MATCH (a:%(source)s)-[n:%(name)s]->(b:%(target)s)
RETURN %(returned)s
