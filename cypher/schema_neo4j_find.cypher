MATCH %(pattern)s
WHERE %(test)s
RETURN elementId(n) AS id
