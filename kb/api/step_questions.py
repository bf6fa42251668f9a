from kb.api.base import Base


class StepQuestions(Base):
    pass
