MATCH (m:Model {id: $scenario})
RETURN m.data AS data, m.made_from AS made_from, m.encoder AS encoder
