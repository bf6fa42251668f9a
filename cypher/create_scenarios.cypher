UNWIND $rows AS row
CREATE (:Scenario {id: row.id, name: row.name, stale: true, revision: '', settings: ''})
