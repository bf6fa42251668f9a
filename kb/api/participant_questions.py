from kb.api.base import Base


class ParticipantQuestions(Base):
    pass
