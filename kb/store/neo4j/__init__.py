"""The store on a Neo4j server, in a database that others may use too."""
