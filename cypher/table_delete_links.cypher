MATCH (:%(source)s)-[n:%(name)s]->(:%(target)s)
DELETE n
