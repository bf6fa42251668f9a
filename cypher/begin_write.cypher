// Writing to this one node also makes other Neo4j writers wait their turn.
MERGE (m:Meta {id: 'scriptkb'})
ON CREATE SET m.format = $format, m.generation = $generation
ON MATCH SET m.generation = $generation
