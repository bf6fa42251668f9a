// What the size of a freshly written file depends on.
MATCH (n) RETURN 'nodes' AS name, count(n) AS total
UNION ALL
MATCH ()-[r]->() RETURN 'links' AS name, count(r) AS total
UNION ALL
MATCH (t:Step) RETURN 'text' AS name, CAST(sum(size(t.text)) AS INT64) AS total
UNION ALL
MATCH (m:Model) RETURN 'models' AS name, CAST(sum(octet_length(m.data)) AS INT64) AS total
