// Events that live on are updated in place, so that links which users made to them last.
UNWIND $rows AS row
MERGE (e:Event {id: row.id})
SET e.label = row.label, e.support = row.support, e.frequency = row.frequency,
  e.position = row.position, e.is_optional = row.is_optional, e.repeats = row.repeats
