// Moving, adding or deleting a step's link changes these, and they cost far less than the links.
// A link that an owner made without a score counts for more than any that it may replace.
MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(e:Event)<-[p:PARAPHRASE_OF]-(:Step)
RETURN e.id AS event, count(p) AS steps, sum(coalesce(p.score, 2.0)) AS score
