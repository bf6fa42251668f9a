UNWIND $rows AS row
CREATE (:Participant {id: row.id, label: row.label, wordings: row.wordings, kind: row.kind})
