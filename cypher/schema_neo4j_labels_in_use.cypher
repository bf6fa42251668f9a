// Which of our labels some node already has.
MATCH (:Meta) RETURN 'Meta' AS name LIMIT 1
UNION
MATCH (:Scenario) RETURN 'Scenario' AS name LIMIT 1
UNION
MATCH (:Sequence) RETURN 'Sequence' AS name LIMIT 1
UNION
MATCH (:Step) RETURN 'Step' AS name LIMIT 1
UNION
MATCH (:Event) RETURN 'Event' AS name LIMIT 1
UNION
MATCH (:Participant) RETURN 'Participant' AS name LIMIT 1
UNION
MATCH (:Correction) RETURN 'Correction' AS name LIMIT 1
UNION
MATCH (:Model) RETURN 'Model' AS name LIMIT 1
