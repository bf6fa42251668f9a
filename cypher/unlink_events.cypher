// Only links from what belongs to a scenario: a user's own links to an event stay.
UNWIND $rows AS id
MATCH (:Scenario {id: id})-[:HAS_EVENT]->(:Event)-[r:PRECEDES|BEFORE|NEXT|ALTERNATIVE_TO]->(:Event)
DELETE r
