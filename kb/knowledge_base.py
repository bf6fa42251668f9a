"""The library's one entry point."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from os import PathLike
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from kb import collecting, jobs, questions, results
from kb.errors import InputError
from kb.export import writer_of
from kb.loaders.source import ReadOptions, Upload
from kb.matching.stories import Story
from kb.settings import DEFAULT_ENCODER
from kb.store import graphs, scenarios
from kb.store.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Method = Callable[Concatenate["KnowledgeBase", Arguments], Result]
File = str | PathLike[str]

QUESTIONS: dict[str, Callable[..., Any]] = {}  # what batch, HTTP and MCP offer, by name


def reads(method: Method[Arguments, Result]) -> Method[Arguments, Result]:
    """Make a method see one state of the store."""

    @wraps(method)
    def reading(
        self: KnowledgeBase, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return self._store.read(lambda: method(self, *args, **kwargs))

    return reading


def offered(method: Method[Arguments, Result]) -> Method[Arguments, Result]:
    """Offer a method in every interface, described by its docstring."""
    QUESTIONS[method.__name__] = method
    return method


def question(method: Method[Arguments, Result]) -> Method[Arguments, Result]:
    """Make a method one that `reads` and is `offered`."""
    return reads(offered(method))


class KnowledgeBase:
    """A knowledge base holds scripts learnt from step lists, in an embedded store or in Neo4j.

    >>> kb = KnowledgeBase("scripts.kb")  # doctest: +SKIP
    >>> kb.ingest("examples")  # doctest: +SKIP
    >>> kb.induce()  # doctest: +SKIP
    >>> kb.before("pay the fare").events  # doctest: +SKIP

    Nothing is opened before the first call. Threads may share an instance, and it sees what other
    processes store.

    Args:
        db: A file or a Neo4j address. Default: KB_DB, or else scripts.kb.
    """

    def __init__(self, db: File | None = None) -> None:
        self._store = Store(db)
        self._pace = collecting.pacing.Pace()

    def close(self) -> None:
        """Close the connection. A later call opens it again."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Building

    def ingest(
        self,
        *paths: File | Upload,
        scenario: str | None = None,
        replace: bool = False,
        yes: bool = False,
        **options: Unpack[ReadOptions],
    ) -> results.reports.Ingested:
        """Add the sequences in files, all of them or none.

        Args:
            paths: Files, folders, `kb.loaders.Upload`s of bytes, or "-" for standard input.
            scenario: A name that overrides those in the files.
            replace: Also remove what these files held before and no longer do.
            yes: Let `replace` delete a scenario that has corrections.
            options: What a file doesn't say itself. `kb.loaders.ReadOptions` lists them.
        """
        return jobs.ingesting.ingest(self._store, paths, scenario, replace, yes, options)

    def ingest_library(self, *names: str) -> results.reports.Ingested:
        """Add the model-written scripts that come with the package, with their event labels.

        Args:
            names: The only scenarios to add. Default: all.
        """
        return jobs.ingesting.ingest_library(self._store, names)

    def preview(
        self,
        *paths: File | Upload,
        scenario: str | None = None,
        replace: bool = False,
        **options: Unpack[ReadOptions],
    ) -> results.reports.IngestPreview:
        """Say how `ingest` would understand files, and store nothing.

        Args:
            paths: Files, folders, `kb.loaders.Upload`s of bytes, or "-" for standard input.
            scenario: A name that overrides those in the files.
            replace: Also list what would be removed. Only then is the store opened.
            options: What a file doesn't say itself, as for `ingest`.
        """
        return jobs.ingesting.preview(self._store, paths, scenario, replace, options)

    def add(
        self, scenario: str, steps: Iterable[Iterable[str]] | dict[str, list[str]]
    ) -> results.reports.Ingested:
        """Add sequences from memory.

        Args:
            scenario: The scenario's name.
            steps: A list of steps for each sequence, or such lists by key.
        """
        return jobs.ingesting.add(self._store, scenario, steps)

    def induce(
        self,
        *names: str,
        all: bool = False,
        method: str | None = None,
        ranker: str | None = None,
        granularity: float | None = None,
        encoder: str | None = None,
        scheduler: str | None = None,
        progress: jobs.inducing.Progress | None = None,
    ) -> results.reports.Induced:
        """Align sequences into script graphs, and store them.

        A scenario keeps the settings that are not given. If its encoder is missing, the other
        scenarios are stored before the error is raised.

        Args:
            names: The scenarios to induce. Default: the stale ones.
            all: Induce every scenario.
            method: How steps are grouped into events: a name in `kb.settings.METHODS`.
            ranker: How wordings are ordered: a name in `kb.settings.RANKERS`.
            granularity: From -1 for coarser events to 1 for finer ones.
            encoder: A sentence encoder's hub name or folder. Default: chosen by the language.
            scheduler: The address of a Dask cluster to run on.
            progress: A function that is told how many scenarios are done, and of how many.
        """
        settings = {
            "method": method,
            "ranker": ranker,
            "granularity": granularity,
            "encoder": encoder,
        }
        return jobs.inducing.induce(self._store, names, all, settings, scheduler, progress)

    def remove(
        self, scenario: str | None = None, keys: list[str] | None = None, origin: str | None = None
    ) -> results.reports.Removed:
        """Remove a scenario, some of its sequences, or all sequences of one origin.

        Args:
            scenario: The scenario's name. With `origin`, the default is every scenario.
            keys: The keys or ids of the only sequences to remove.
            origin: "library", "model:NAME" or "link:ID". "model" and "link" mean all of that kind.
        """
        return jobs.ingesting.remove(self._store, scenario, keys, origin)

    def rename(self, scenario: str, name: str, merge: bool = False) -> results.reports.Renamed:
        """Give a scenario another name. Its graph and all ids stay.

        Args:
            scenario: Its present name.
            name: Its new name.
            merge: If a scenario has that name, move the sequences and corrections there.
        """
        return jobs.ingesting.rename(self._store, scenario, name, merge)

    def train(
        self,
        pairs: Iterable[File] = (),
        orders: Iterable[File] = (),
        encoder: str = DEFAULT_ENCODER,
        progress: jobs.inducing.Progress = lambda done, total: None,
    ) -> results.reports.Trained:
        """Adapt the general ranker to all that the store holds, and keep it there.

        Args:
            pairs: Files of happens-before pairs. The store keeps them for later training.
            orders: Files of partial orders, which it keeps too.
            encoder: The encoder to learn on.
            progress: A function that is told how many rounds are done, and of how many.
        """
        return jobs.training.train(self._store, pairs, orders, encoder, progress)

    def untrain(self) -> results.reports.Untrained:
        """Return to the shipped general ranker, and forget the given pairs and partial orders."""
        return jobs.training.untrain(self._store)

    def mine(self, *paths: File) -> Iterator[results.reports.MinedPair]:
        """Stream happens-before pairs out of running text. The store is not used.

        Args:
            paths: Text files and folders.
        """
        from kb.loaders.stories import passages
        from kb.prose.mining import mine

        return mine(passages(paths))

    # Collecting

    def collect(
        self,
        *names: str,
        endpoint: str,
        model: str,
        count: int = 25,
        parallel: int = 4,
        progress: jobs.inducing.Progress | None = None,
    ) -> results.collections.Collected:
        """Ask a language model for step lists, and store each as it comes.

        A key, if the server needs one, comes from KB_COLLECT_API_KEY alone.

        Args:
            names: The scenarios, new or stored.
            endpoint: The address of an OpenAI-compatible server.
            model: The model, as the server names it.
            count: The lists that each scenario is to have from this model, with earlier runs'.
            parallel: How many requests run at once.
            progress: A function that is told how many lists are stored, and of how many.
        """
        return collecting.generating.collect(
            self._store, names, endpoint, model, count, parallel, progress
        )

    @reads
    def suggest_scenarios(self, count: int = 25) -> results.reviews.WantedScenarios:
        """List the events that recur across scenarios and have no scenario of their own yet.

        Args:
            count: The most to list.
        """
        return questions.expanding.wanted_scenarios(self._store, count)

    def open_link(
        self,
        *names: str,
        url: str = "http://127.0.0.1:8000",
        count: int = 25,
        least_steps: int = 5,
        most_steps: int = 16,
        per_minute: int = 10,
    ) -> results.collections.OpenedLink:
        """Make a link through which people can add sequences. Its token is not stored.

        Args:
            names: The scenarios, new or stored.
            url: Where people reach `kb serve`.
            count: The sequences wanted for each scenario.
            least_steps: The fewest steps in a sequence.
            most_steps: The most steps in a sequence.
            per_minute: The most submissions in a minute from one visitor.
        """
        return collecting.links.open_link(
            self._store, names, url, count, least_steps, most_steps, per_minute
        )

    def collection_links(self, id: str | None = None) -> results.collections.CollectionLinks:
        """Give each link's progress, and how much its latest sequences changed the graph.

        Args:
            id: The only link to give. A closed link's graphs are measured only if it is named.
        """
        return collecting.links.progress(self._store, id)

    def close_link(self, id: str, remove: bool = False) -> results.collections.ClosedLink:
        """Take no more submissions through a link.

        Args:
            id: The link's id.
            remove: Also remove all that came through it.
        """
        return collecting.links.close_link(self._store, id, remove)

    @reads
    def verify_codes(self, id: str, *codes: str) -> results.collections.VerifiedCodes:
        """Check completion codes, and give the steps behind each.

        Args:
            id: The link's id.
            codes: The codes that people handed in.
        """
        return collecting.links.verify(self._store, id, codes)

    def assignment(self, token: str) -> results.collections.Assignment:
        """Give what a link's page asks people to write.

        Args:
            token: The link's token.
        """
        return collecting.submitting.assignment(self._store, token)

    def submit(
        self,
        token: str,
        key: str,
        scenario: str,
        steps: Iterable[str] = (),
        reason: str | None = None,
        visitor: str = "",
    ) -> results.collections.Receipt:
        """Store one person's steps as a link's page does, and give their completion code.

        Args:
            token: The link's token.
            key: A random text of the sender's. Sent again, it gives the same code and adds nothing.
            scenario: One of the link's scenarios.
            steps: The steps, in order.
            reason: Why the person skips the scenario, in place of steps.
            visitor: The sender's address or name, for their rate limit. It is not stored.
        """
        return collecting.submitting.submit(
            self._store, self._pace, token, key, scenario, list(steps), reason, visitor
        )

    # Correcting

    def merge(self, scenario: str, first: str, second: str) -> results.reports.Corrected:
        """Make two events one.

        Args:
            scenario: The scenario's name.
            first: One event, by its label, its id or a phrase that surely means it.
            second: The other event.
        """
        return jobs.correcting.correct(
            self._store, scenario, lambda edit: edit.merge(first, second)
        )

    def move(self, scenario: str, steps: list[str], to: str) -> results.reports.Corrected:
        """Move steps to an event.

        Args:
            scenario: The scenario's name.
            steps: Each a text, for every step in those words, or one step's id.
            to: The event that they belong to.
        """
        return jobs.correcting.correct(self._store, scenario, lambda edit: edit.move(steps, to))

    def split(self, scenario: str, steps: list[str]) -> results.reports.Corrected:
        """Make steps an event of their own.

        Args:
            scenario: The scenario's name.
            steps: Each a text, for every step in those words, or one step's id.
        """
        return jobs.correcting.correct(self._store, scenario, lambda edit: edit.split(steps))

    def relabel(self, scenario: str, event: str, label: str) -> results.reports.Corrected:
        """Give an event another label.

        Args:
            scenario: The scenario's name.
            event: Its label, its id or a phrase that surely means it.
            label: Its new label.
        """
        return jobs.correcting.correct(
            self._store, scenario, lambda edit: edit.relabel(event, label)
        )

    def assert_order(self, scenario: str, first: str, second: str) -> results.reports.Corrected:
        """State that one event comes before another, whatever the sequences say.

        Args:
            scenario: The scenario's name.
            first: One event, by its label, its id or a phrase that surely means it.
            second: The other event.
        """
        return jobs.correcting.correct(
            self._store, scenario, lambda edit: edit.assert_order(first, second)
        )

    def forbid_order(self, scenario: str, first: str, second: str) -> results.reports.Corrected:
        """Keep the graph from putting one event before another.

        Args:
            scenario: The scenario's name.
            first: One event, by its label, its id or a phrase that surely means it.
            second: The other event.
        """
        return jobs.correcting.correct(
            self._store, scenario, lambda edit: edit.forbid_order(first, second)
        )

    def link_event(self, scenario: str, event: str, to: str) -> results.reports.Corrected:
        """Link an event to the scenario that tells it in detail, and to no other.

        Args:
            scenario: The name of the event's scenario.
            event: Its label, its id or a phrase that surely means it.
            to: The name of the scenario that tells it in detail.
        """
        return jobs.correcting.link(self._store, scenario, event, to, "link")

    def unlink_event(
        self, scenario: str, event: str, to: str | None = None
    ) -> results.reports.Corrected:
        """Keep an event from being linked to a scenario.

        Args:
            scenario: The name of the event's scenario.
            event: Its label, its id or a phrase that surely means it.
            to: The name of the scenario that doesn't tell it. Default: every scenario.
        """
        return jobs.correcting.link(self._store, scenario, event, to, "unlink")

    @question
    def review(self, scenario: str, count: int = 10) -> results.reviews.Review:
        """Suggest the merges, splits and moves that a graph most likely needs, best first.

        Args:
            scenario: The scenario's name.
            count: The most suggestions to give, up to 100.
        """
        return self._locate(scenario, None, []).answer(jobs.reviewing.review, self._store, count)

    def accept(self, scenario: str, id: str) -> results.reports.Corrected:
        """Make the correction that `review` suggested.

        Args:
            scenario: The scenario's name.
            id: The suggestion's id.
        """
        return jobs.reviewing.accept(self._store, scenario, id)

    def dismiss(self, scenario: str, id: str) -> results.reports.Corrected:
        """Reject a suggestion of `review` for good. This is a correction, which `undo` takes back.

        Args:
            scenario: The scenario's name.
            id: The suggestion's id.
        """
        return jobs.reviewing.dismiss(self._store, scenario, id)

    def undo(self, scenario: str, number: int | None = None) -> results.reports.Corrected:
        """Take back a correction.

        Args:
            scenario: The scenario's name.
            number: The correction's number. Default: the last.
        """
        return jobs.correcting.undo(self._store, scenario, number)

    # Browsing

    @reads
    def scenarios(self, query: str | None = None) -> results.contents.Scenarios:
        """List the scenarios, with how many sequences and events each has.

        Args:
            query: An activity in any words. Then only the ten nearest are listed, best first.
        """
        return questions.browsing.list_scenarios(self._store, query)

    @reads
    def sequences(self, scenario: str) -> results.contents.Sequences:
        """List a scenario's sequences as they were written.

        Args:
            scenario: The scenario's name.
        """
        return questions.browsing.list_sequences(
            self._store, scenarios.named(self._store, scenario)
        )

    @reads
    def corrections(self, scenario: str) -> results.reports.Corrections:
        """List a scenario's corrections.

        Args:
            scenario: The scenario's name.
        """
        return questions.browsing.list_corrections(
            self._store, scenarios.named(self._store, scenario)
        )

    @reads
    def show(self, scenario: str) -> results.contents.ShownGraph:
        """Give a scenario's whole graph, with the steps behind each event.

        Args:
            scenario: The scenario's name.
        """
        return questions.browsing.show(graphs.named(self._store, scenario), self._store)

    @reads
    def graph(self, scenario: str, min_frequency: float = 0) -> results.contents.ClosedGraph:
        """Give what `show` does, and every ordered pair.

        Args:
            scenario: The scenario's name.
            min_frequency: Leave out rarer events, from 0 to 1. The rest keep their order.
        """
        return questions.browsing.closed_graph(
            graphs.named(self._store, scenario), self._store, min_frequency
        )

    def cypher(
        self,
        query: str,
        parameters: dict[str, Any] | None = None,
        timeout: float = 10,
        limit: int = 100_000,
        events: dict[str, str] | None = None,
        scenario: str | None = None,
    ) -> questions.binding.Rows:
        """Run a query that only reads.

        It runs in another process, which is ended if the query takes more than 1 GB of memory.

        Args:
            query: One Cypher statement.
            parameters: The values of its `$names`.
            timeout: The seconds after which it is stopped.
            limit: The most rows to return.
            events: Phrases by name. Each `$name` gets the id of the event that its phrase means.
            scenario: The scenario of those events. Default: the best fit.
        """
        return questions.binding.run(
            self._store, query, parameters or {}, timeout, limit, events, scenario
        )

    # Questions about one event or two

    @question
    def match(
        self, event: str, scenario: str | None = None, context: str | None = None
    ) -> questions.events.Matches:
        """Find the events that a phrase may mean, best first.

        Args:
            event: An event in any words, such as "pay the fare", or an event's id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        return questions.events.match(
            questions.locating.candidates(self._store, scenario, context, [event]), event
        )

    @question
    def before(
        self,
        event: str,
        scenario: str | None = None,
        context: str | None = None,
        direct: bool = False,
        min_confidence: float | None = None,
        min_frequency: float | None = None,
    ) -> questions.events.Neighbours:
        """List what happens before an event, in timeline order.

        Args:
            event: An event in any words, such as "pay the fare", or an event's id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
            direct: Only the graph's immediate neighbours.
            min_confidence: Leave out less certain orders, from 0 to 1. Default: 0.8.
            min_frequency: Leave out events that a smaller share of the sequences has, from 0 to 1.
        """
        found, limits = self._locate(scenario, context, [event]), (min_confidence, min_frequency)
        return found.answer(
            questions.events.neighbours, self._store, event, "before", direct, *limits
        )

    @question
    def after(
        self,
        event: str,
        scenario: str | None = None,
        context: str | None = None,
        direct: bool = False,
        min_confidence: float | None = None,
        min_frequency: float | None = None,
    ) -> questions.events.Neighbours:
        """List what happens after an event, in timeline order.

        Args:
            event: An event in any words, such as "pay the fare", or an event's id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
            direct: Only the graph's immediate neighbours.
            min_confidence: Leave out less certain orders, from 0 to 1. Default: 0.8.
            min_frequency: Leave out events that a smaller share of the sequences has, from 0 to 1.
        """
        found, limits = self._locate(scenario, context, [event]), (min_confidence, min_frequency)
        return found.answer(
            questions.events.neighbours, self._store, event, "after", direct, *limits
        )

    @question
    def participants(
        self, event: str | None = None, scenario: str | None = None, context: str | None = None
    ) -> questions.events.Participants:
        """List the people and things that take part in a scenario, or in one of its events.

        Args:
            event: An event in any words, such as "pay the fare", or an event's id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, [] if event is None else [event])
        return found.answer(questions.events.participants, event)

    @question
    def role(
        self,
        role: questions.roles.Role,
        event: str | None = None,
        scenario: str | None = None,
        context: str | None = None,
    ) -> questions.roles.Fillers:
        """Say who does an event, where, with what, or what it needs, if its steps tell.

        Args:
            role: "who", "where", "with" or "needs".
            event: An event in any words, or its id. Default: the whole scenario.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, [] if event is None else [event])
        return found.answer(questions.roles.fillers, role, event)

    @question
    def suppose(
        self, situation: str, scenario: str | None = None, context: str | None = None
    ) -> questions.conditions.Responses:
        """Say what the steps call for in a situation, such as "the build fails".

        Args:
            situation: What has happened, in any words.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        return self._locate(scenario, context, [situation]).answer(
            questions.conditions.what_if, situation
        )

    @offered
    def order(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> questions.pairs.Order:
        """Say which of two events comes first, and how surely.

        Args:
            first: One event, in any words, or its id.
            second: Another event, in any words, or its id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        return questions.unseen.even_without(
            self._store,
            lambda store: questions.pairs.order_anywhere(store, first, second, scenario, context),
        )

    @question
    def same(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> questions.pairs.Same:
        """Say whether two phrases describe the same event of a scenario.

        Args:
            first: One event, in any words, or its id.
            second: Another event, in any words, or its id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, [first, second])
        return found.answer(questions.pairs.same, first, second)

    @question
    def explain(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> questions.pairs.Explanation:
        """Show the sequences for and against one event coming before another.

        Args:
            first: One event, in any words, or its id.
            second: Another event, in any words, or its id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, [first, second])
        return found.answer(questions.pairs.explain, self._store, first, second)

    @question
    def between(
        self, first: str, second: str, scenario: str | None = None, context: str | None = None
    ) -> questions.pairs.Between:
        """List what happens from one event to another, in timeline order.

        Args:
            first: One event, in any words, or its id.
            second: Another event, in any words, or its id.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, [first, second])
        return found.answer(questions.pairs.between, self._store, first, second)

    # Questions about lists of steps

    @question
    def next(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> questions.steps.NextEvents:
        """Predict what comes after these steps, best first. With no steps: what comes first.

        Args:
            steps: Steps in any words, one to an item.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, questions.steps.locating_phrases(steps))
        return found.answer(questions.steps.next_events, steps)

    @question
    def choose(
        self,
        steps: list[str],
        options: list[str],
        scenario: str | None = None,
        context: str | None = None,
    ) -> questions.steps.Choice:
        """Say which of the options comes after these steps, best first.

        Args:
            steps: Steps in any words, one to an item.
            options: The candidates for the next step.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, questions.steps.locating_phrases(steps, options))
        return found.answer(questions.steps.choose, steps, options)

    @question
    def missing(
        self,
        steps: list[str],
        at: int | None = None,
        scenario: str | None = None,
        context: str | None = None,
    ) -> questions.steps.MissingEvents:
        """Say what was left out after the first `at` steps, or else anywhere, best first.

        Args:
            steps: Steps in any words, one to an item.
            at: How many of the steps come before the gap. Default: every likely gap.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, questions.steps.locating_phrases(steps))
        return found.answer(questions.steps.missing, steps, at)

    @offered
    def sort(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> questions.sorting.SortedSteps:
        """Put steps in the order in which they happen.

        Args:
            steps: Steps in any words, one to an item.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        return questions.unseen.even_without(
            self._store,
            lambda store: questions.sorting.sort_anywhere(store, steps, scenario, context),
        )

    @question
    def check(
        self, steps: list[str], scenario: str | None = None, context: str | None = None
    ) -> questions.checking.Checked:
        """Find what is misordered, missing or unexpected in a sequence, with the evidence.

        Args:
            steps: Steps in any words, one to an item.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        found = self._locate(scenario, context, questions.steps.locating_phrases(steps))
        return found.answer(questions.checking.check, steps)

    # Questions about a whole scenario, and about text

    @question
    def typical(
        self, scenario: str | None = None, context: str | None = None, expand: bool = False
    ) -> questions.courses.Typical:
        """Tell how the scenario usually goes, without optional detail.

        Args:
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
            expand: Also tell how each event goes that has a scenario of its own.
        """
        found = self._locate(scenario, context, [])
        return found.answer(questions.expanding.typical, self._store, expand)

    @question
    def sample(
        self, scenario: str | None = None, context: str | None = None, count: int = 1, seed: int = 0
    ) -> questions.courses.Sample:
        """Make up plausible whole sequences.

        Args:
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
            count: How many sequences to make.
            seed: Equal seeds give equal sequences.
        """
        return self._locate(scenario, context, []).answer(questions.courses.sample, count, seed)

    @question
    def detect(
        self, text: str, scenario: str | None = None, context: str | None = None
    ) -> questions.locating.Detection:
        """Say which scenario a text is about, or that it is about none.

        Args:
            text: A story or description in running prose.
            scenario: The name of the only scenario to consider.
            context: Another text, whose scenario is the only one to consider.
        """
        story, is_open = Story.from_text(text), scenario is None and context is None
        only = None if is_open else self._locate(scenario, context, []).graph.scenario
        return questions.locating.detect(self._store, story, only)

    @question
    def read(
        self,
        text: str | None = None,
        sentences: list[str] | None = None,
        scenario: str | None = None,
        context: str | None = None,
    ) -> questions.stories.StoryReading:
        """Map each sentence of a story to the events that it tells, and list those it implies.

        Args:
            text: A story or description in running prose.
            sentences: In place of `text`: sentences, which are answered one to one.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A text about the situation, to find the scenario by when none is named.
        """
        return questions.stories.read_anywhere(self._store, text, sentences, scenario, context)

    @question
    def ask(
        self,
        question: str,
        scenario: str | None = None,
        context: str | None = None,
        near: str | None = None,
        options: list[str] | None = None,
    ) -> questions.ask.Asked:
        """Answer a plain English question, such as "What happens before I pay?", or decline it.

        Args:
            question: A question in plain English.
            scenario: The name of an activity, such as "riding a bus". Default: the best fit.
            context: A story, to find the scenario by when none is named, and to judge options by.
            near: The name of a scenario to prefer, unless the question is about another.
            options: Possible answers to rank, such as "after paying" and "at the end".
        """
        if options:
            given = scenario, context, near, self.answer
            return questions.ask.ask_among(self._store, question, options, *given)
        return questions.ask.ask(self._store, question, scenario, context, near, self.answer)

    # Questions as data

    def answer(self, request: object) -> Any:
        """Answer a question that is given as data.

        Args:
            request: A dictionary with the question's name in `op`, and its arguments.
        """
        op, arguments = questions.batch.checked(request, QUESTIONS)
        return getattr(self, op)(**arguments)

    def batch(self, requests: Iterable[object]) -> Iterator[Any]:
        """Answer many requests in order, as each would be alone, only sooner.

        Args:
            requests: What `answer` takes. One that fails gives its `KBError` in place of an answer.
        """
        return questions.batch.answer_all(self._store, requests, self.answer)

    # Handing over and measuring

    def export(
        self, scenario: str, format: str = "json", min_frequency: float = 0
    ) -> results.contents.Exported:
        """Write a scenario for another program.

        Args:
            scenario: The scenario's name.
            format: A name in `kb.export.FORMATS`. "xes" holds the sequences, the others the graph.
            min_frequency: Leave out rarer events, from 0 to 1.
        """
        write = writer_of(format)
        if format == "xes" and min_frequency:
            raise InputError("An event log holds every step. Leave out the least frequency.")
        data = self.sequences(scenario) if format == "xes" else self.graph(scenario, min_frequency)
        stale = isinstance(data, results.contents.ClosedGraph) and data.stale
        return results.contents.Exported(
            scenario=data.scenario, format=format, stale=stale, content=write(data)
        )

    def dump(
        self, path: File, replace: bool = False, force: bool = False
    ) -> results.reports.Copied:
        """Write one state of the whole store to a file, which appears whole or not at all.

        Args:
            path: The file, which is compressed if its name ends in .gz.
            replace: Overwrite it if it exists.
            force: Dump a store even though it fails its checksums.
        """
        from kb.store.dump import dump

        return dump(self._store, path, replace, force)

    def restore(self, path: File, replace: bool = False) -> results.reports.Copied:
        """Make the store hold what a dump holds: all of it, or else nothing changes.

        Args:
            path: A file that `dump` wrote.
            replace: Discard what the store holds. Otherwise it must be new or empty.
        """
        from kb.store.dump import restore

        return restore(self._store, path, replace)

    def evaluate_questions(
        self, *files: File, progress: jobs.inducing.Progress | None = None
    ) -> results.reports.QuestionScores:
        """Score `ask` on questions that have options and a right answer.

        Args:
            files: JSON Lines, or MCScript's XML.
            progress: A function that is told how many questions are done, and of how many.
        """
        from kb.evaluation.questions import evaluate_questions

        return evaluate_questions(self.ask, files, progress)

    def evaluate(
        self,
        *names: str,
        files: Sequence[File] = (),
        gold: Sequence[File] = (),
        labelled_only: bool = False,
        methods: Sequence[str] = (),
        rankers: Sequence[str] = (),
        measures: Sequence[str] = (),
        granularity: float = 0.0,
        encoder: str | None = None,
        seed: int = 0,
        progress: jobs.inducing.Progress | None = None,
    ) -> results.reports.Evaluation:
        """Score each method with each ranker, and test the later ones against the first.

        Args:
            names: The scenarios. Default: all, or all that have gold if any is given.
            files: Sequences to use in place of the store's.
            gold: Files of paraphrase sets or graphs.
            labelled_only: Use just the sequences in `gold`.
            methods: Names in `kb.settings.METHODS`.
            rankers: Names in `kb.settings.RANKERS`.
            measures: Names in `kb.evaluation.MEASURES`. Default: all that apply.
            granularity: As for `induce`.
            encoder: As for `induce`. Default: each stored scenario's own.
            seed: Equal seeds give equal samples and intervals.
            progress: A function that is told how many trials are done, and of how many.
        """
        from kb.evaluation.comparison import evaluate

        return evaluate(
            self._store,
            KnowledgeBase,
            *names,
            files=files,
            gold=gold,
            labelled_only=labelled_only,
            methods=methods,
            rankers=rankers,
            measures=measures,
            granularity=granularity,
            encoder=encoder,
            seed=seed,
            progress=progress,
        )

    def _locate(
        self, scenario: str | None, context: str | None, phrases: list[str]
    ) -> questions.locating.Located:
        return questions.locating.locate(self._store, scenario, context, phrases)
