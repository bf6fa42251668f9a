CALL table_info('%(name)s') RETURN name
