CREATE CONSTRAINT scriptkb_lock_id IF NOT EXISTS FOR (n:ScriptkbLock) REQUIRE n.id IS UNIQUE;
// Format 1 had writers wait on the Meta node.
DROP CONSTRAINT scriptkb_meta IF EXISTS;
// For queries without the mark. A range index would keep a user from making a constraint there.
CREATE TEXT INDEX scriptkb_event_lookup IF NOT EXISTS FOR (n:Event) ON (n.id)
