MATCH (b:Submission)
WHERE b.link = $link
RETURN b.id AS id, b.link AS link, b.scenario AS scenario, b.received AS received,
  b.code AS code, b.reason AS reason
ORDER BY received, id
