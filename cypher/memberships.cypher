MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)<-[p:PARAPHRASE_OF]-(t:Step)
RETURN t.id AS step, e.id AS event, p.score AS score, p.part AS part, p.wording AS wording
ORDER BY step, part
