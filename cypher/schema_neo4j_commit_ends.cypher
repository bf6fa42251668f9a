// Setting the counter to itself takes the node's lock before the comparison.
MATCH (c:ScriptkbCommits)
SET c.counter = c.counter
WITH c
WHERE c.counter = $counter
SET c.counter = $counter + 1
