CREATE ART INDEX %(name)s_id FOR (n:%(name)s) ON (n.id)
