from kb.api.base import Base


class Exporting(Base):
    pass
