CREATE (:ScriptkbWrite {id: $owner, owner: $owner, is_committed: false, settled_batches: 0})
