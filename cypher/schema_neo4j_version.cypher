MATCH (m:Meta {id: 'scriptkb'})
OPTIONAL MATCH (w:ScriptkbWrite)
RETURN m.format AS format, m.generation AS generation,
  w.id AS staged, w.is_committed AS is_committed, w.settled_batches AS settled_batches
