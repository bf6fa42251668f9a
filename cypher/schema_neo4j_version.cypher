MATCH (m:Meta {id: 'scriptkb'})
OPTIONAL MATCH (c:ScriptkbCommits)
RETURN m.format AS format, m.generation AS generation, coalesce(c.counter, 0) AS commits
