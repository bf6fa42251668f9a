MATCH (q:Sequence)
UNWIND q.sources AS source
RETURN DISTINCT source
