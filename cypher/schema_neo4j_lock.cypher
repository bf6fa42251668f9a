// Writers wait here for each other.
MERGE (lock:ScriptkbLock {id: 'scriptkb'})
SET lock.id = lock.id
