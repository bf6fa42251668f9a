UNWIND $rows AS id
MATCH (:Scenario {id: id})-[:HAS_EVENT]->(:Event)<-[r:PARAPHRASE_OF]-(:Step)
DELETE r
