MATCH (n:%(name)s)
RETURN %(returned)s
