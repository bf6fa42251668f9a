// The lengths of the values that take most of the room.
MATCH (t:Step) RETURN 'text' AS name, CAST(sum(size(t.text)) AS INT64) AS total
UNION ALL
MATCH (m:Model) RETURN 'models' AS name, CAST(sum(octet_length(m.data)) AS INT64) AS total
