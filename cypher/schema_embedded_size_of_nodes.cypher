// With the other sizes, what the size of a freshly written file depends on.
MATCH (n) RETURN 'nodes' AS name, count(n) AS total
