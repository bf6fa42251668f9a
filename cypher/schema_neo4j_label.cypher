// Run for each label. Only marked nodes need unique ids, so a user's own nodes may have any.
// Format 1 had its constraint on the label itself.
DROP CONSTRAINT scriptkb_%(name)s IF EXISTS;
// Neo4j lists a node's labels in the order in which it met them, and the mark is to come second.
CALL db.createLabel('%(label)s');
CREATE CONSTRAINT scriptkb_%(name)s_id IF NOT EXISTS FOR (n:Scriptkb%(label)s) REQUIRE n.id IS UNIQUE
