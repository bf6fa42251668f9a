UNWIND $rows AS row
MATCH (s:Scenario {id: row.id})
SET s.links_checked = row.checked, s.links_from = row.made_from
