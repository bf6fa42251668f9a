CREATE (:Model {id: $id, data: $data})
