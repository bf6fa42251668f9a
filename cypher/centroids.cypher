UNWIND $rows AS row
MATCH (m:Model {id: row})
RETURN m.id AS id, m.centroids AS centroids
