"""Everything that `from kb import …` offers: `KnowledgeBase`, its results and its errors."""

# ruff: noqa: F403
from kb.errors import *
from kb.knowledge_base import KnowledgeBase as KnowledgeBase
from kb.results.backup import *
from kb.results.contents import *
from kb.results.corrections import *
from kb.results.evaluation import *
from kb.results.events import *
from kb.results.exporting import *
from kb.results.ingestion import *
from kb.results.order import *
from kb.results.participants import *
from kb.results.steps import *
from kb.results.text import *
from kb.results.training import *
