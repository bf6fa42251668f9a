MATCH (n:ScriptkbWrite|ScriptkbCommits)
DELETE n
