// The counter is odd from just before a commit until all of it can be seen.
MERGE (c:ScriptkbCommits)
ON CREATE SET c.counter = 1
ON MATCH SET c.counter = c.counter + 1 + c.counter % 2
RETURN c.counter AS counter
