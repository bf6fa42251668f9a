from kb.api.base import Base


class Evaluating(Base):
    pass
