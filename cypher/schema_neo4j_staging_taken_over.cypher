MATCH (w:ScriptkbWrite)
SET w.owner = $owner
RETURN w.is_committed AS is_committed, w.settled_batches AS settled_batches
