CREATE CONSTRAINT scriptkb_lock_id IF NOT EXISTS FOR (n:ScriptkbLock) REQUIRE n.id IS UNIQUE;
// Format 1 had writers wait on the Meta node.
DROP CONSTRAINT scriptkb_meta IF EXISTS;
// For queries without the mark. A range index would keep a user from making a constraint there.
CREATE TEXT INDEX scriptkb_event_lookup IF NOT EXISTS FOR (n:Event) ON (n.id);
// On the marks alone, since an index limits the size of the values that it covers.
CREATE INDEX scriptkb_scenario_name IF NOT EXISTS FOR (n:ScriptkbScenario) ON (n.name);
// It is updated in the background, so that no commit waits for it.
CREATE FULLTEXT INDEX scriptkb_step_text IF NOT EXISTS FOR (n:ScriptkbStep) ON EACH [n.text]
OPTIONS {indexConfig: {`fulltext.eventually_consistent`: true}}
