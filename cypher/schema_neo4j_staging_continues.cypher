// The first SET takes the node's lock, so nobody takes over before this transaction has ended.
MATCH (w:ScriptkbWrite)
SET w.id = w.id
WITH w
WHERE w.owner = $owner
SET w += $changes
RETURN w.id AS id
