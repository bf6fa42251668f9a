from kb.api.base import Base


class Backup(Base):
    pass
