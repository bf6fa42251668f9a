MATCH (m:Model)
WHERE m.settings IS NOT NULL
RETURN m.id AS id, m.settings AS settings
