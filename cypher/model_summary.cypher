MATCH (m:Model {id: $scenario})
RETURN m.digest AS digest, m.made_from AS made_from, m.encoder AS encoder,
  m.centroids AS centroids
