MATCH (:Scenario {id: $scenario})-[:HAS_CORRECTION]->(c:Correction)
RETURN c.id AS id, c.number AS number, c.data AS data
ORDER BY number
