from kb.api.base import Base


class Correcting(Base):
    pass
