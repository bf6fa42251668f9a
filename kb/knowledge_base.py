"""The library's one entry point."""

from kb.api.backup import Backup
from kb.api.batching import Batching
from kb.api.browsing import Browsing
from kb.api.correcting import Correcting
from kb.api.evaluating import Evaluating
from kb.api.exporting import Exporting
from kb.api.inducing import Inducing
from kb.api.ingesting import Ingesting
from kb.api.order_questions import OrderQuestions
from kb.api.participant_questions import ParticipantQuestions
from kb.api.step_questions import StepQuestions
from kb.api.text_questions import TextQuestions
from kb.api.tidying import Tidying
from kb.api.training import Training


class KnowledgeBase(
    TextQuestions,
    StepQuestions,
    ParticipantQuestions,
    OrderQuestions,
    Correcting,
    Evaluating,
    Exporting,
    Backup,
    Training,
    Ingesting,
    Tidying,
    Inducing,
    Browsing,
    Batching,
):
    """Scripts learnt from step lists, in an embedded store or in Neo4j.

    >>> kb = KnowledgeBase("scripts.kb")  # doctest: +SKIP
    >>> kb.ingest("examples")  # doctest: +SKIP
    >>> kb.induce()  # doctest: +SKIP
    >>> kb.before("pay the fare").events  # doctest: +SKIP

    Nothing is opened before the first call. Threads may share an instance, and it sees what other
    processes store.
    """
