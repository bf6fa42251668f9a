ALTER TABLE %(table)s ADD %(column)s %(type)s
