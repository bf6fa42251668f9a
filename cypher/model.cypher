MATCH (m:Model {id: $scenario})
RETURN m.data AS data
