// Each sequence's steps in either event.
MATCH (q:Sequence)-[:HAS_STEP]->(t:Step)-[p:PARAPHRASE_OF]->(e:Event)
WHERE e.id = $first OR e.id = $second
RETURN q.id AS id, q.key AS key, q.source AS source, q.origin AS origin, e.id AS event,
  t.slot AS slot, t.text AS text
ORDER BY q.source, q.place, q.id, t.slot, p.part
