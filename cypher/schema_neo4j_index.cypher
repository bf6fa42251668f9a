// Run for each label, so that queries without the mark find a node by id too.
// Format 1 had a constraint in the index's place, which also bound a user's own nodes.
DROP CONSTRAINT scriptkb_%(name)s IF EXISTS;
CREATE INDEX scriptkb_%(name)s_lookup IF NOT EXISTS FOR (n:%(label)s) ON (n.id)
