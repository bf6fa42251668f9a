// Moving, adding or deleting a step's link changes these, and they cost far less than the links.
MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)<-[p:PARAPHRASE_OF]-(:Step)
RETURN e.id AS event, count(p) AS steps, sum(coalesce(p.score, 1.0)) AS score
