MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)<-[p:PARAPHRASE_OF]-(t:Step)
RETURN t.id AS step, e.id AS event, coalesce(p.score, 1.0) AS score, coalesce(p.part, 1) AS part,
  coalesce(p.wording, '') AS wording, coalesce(p.later_parts, 0) AS later_parts
ORDER BY step, part
