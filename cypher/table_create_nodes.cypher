UNWIND $rows AS row
CREATE (:%(name)s %(properties)s)
