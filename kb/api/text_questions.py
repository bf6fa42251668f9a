from kb.api.base import Base


class TextQuestions(Base):
    pass
