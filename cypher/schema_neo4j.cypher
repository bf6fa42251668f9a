// Run for each label. Only marked nodes need unique ids, so a user's own nodes may have any.
CREATE CONSTRAINT scriptkb_%(name)s_id IF NOT EXISTS FOR (n:Scriptkb%(label)s) REQUIRE n.id IS UNIQUE
