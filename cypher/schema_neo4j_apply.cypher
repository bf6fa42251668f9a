// The test is made again, since Neo4j reuses the ids of what was deleted.
UNWIND $rows AS row
MATCH %(pattern)s
WHERE elementId(n) = row.id
WITH n, row
WHERE %(test)s
%(action)s
