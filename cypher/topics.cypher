MATCH (m:Model)
WHERE m.digest IS NOT NULL
RETURN m.id AS id, m.settings AS settings, m.topic AS topic
ORDER BY id
