MATCH (m:Model)
WHERE m.digest IS NOT NULL
RETURN m.id AS id, m.encoder AS encoder, m.topic AS topic
