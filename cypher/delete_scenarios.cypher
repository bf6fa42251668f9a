UNWIND $rows AS id
MATCH (s:Scenario {id: id})
DETACH DELETE s
