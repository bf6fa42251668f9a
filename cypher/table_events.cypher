MATCH (:Scenario {id: $scenario})-[:HAS_EVENT]->(n:%(name)s)
RETURN DISTINCT %(returned)s
