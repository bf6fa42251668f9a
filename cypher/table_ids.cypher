MATCH (n:%(name)s)
RETURN n.id AS id
