from kb.api.base import Base


class Training(Base):
    pass
