MATCH (m:Meta {id: 'scriptkb'})
RETURN m.format AS format, m.generation AS generation
