// With `schema_embedded_contents`, what the size of a freshly written file depends on.
MATCH (n) RETURN 'nodes' AS name, count(n) AS total
UNION ALL
MATCH ()-[r]->() RETURN 'links' AS name, count(r) AS total
