MATCH (m:Model {id: $scenario})
RETURN m.settings AS settings, m.digest AS digest, m.centroids AS centroids
