// An account may always see its own transactions.
SHOW TRANSACTIONS YIELD metaData
WHERE metaData.scriptkb = 'writer'
RETURN count(*) AS total
