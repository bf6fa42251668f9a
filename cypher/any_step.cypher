MATCH (t:Step)
RETURN t.id AS id
LIMIT 1
