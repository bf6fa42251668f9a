MATCH (m:Meta {id: 'scriptkb'})
SET m.format = $format
