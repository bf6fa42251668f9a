MATCH ()-[r]->() RETURN 'links' AS name, count(r) AS total
