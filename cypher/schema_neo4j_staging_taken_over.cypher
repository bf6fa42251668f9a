// What a newer release has left is for that release to settle.
MATCH (w:ScriptkbWrite)
WHERE NOT EXISTS { MATCH (m:Meta {id: 'scriptkb'}) WHERE m.format > $format }
SET w.owner = $owner
RETURN w.is_committed AS is_committed, w.settled_batches AS settled_batches
