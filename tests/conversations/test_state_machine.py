"""Random histories over HTTP, each request compared with a plain model of the rules."""

import json
from collections import Counter
from copy import deepcopy
from itertools import count

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from composition.models import Configuration
from conversations.models import Turn
from facets.models import Facet
from foundation import caches
from snippets.models import Snippet
from tests.chats import Chat, call, refused, reminder, send
from tests.conversations import window_model
from tests.conversations.lines import as_written, lines_of, tools_of
from tests.conversations.model import (
    ACTION,
    FREE_TOOL,
    GATED_TOOL,
    NORMAL_FACETS,
    SNIPPETS,
    Library,
    Node,
)
from tests.desk import desk, hidden
from tests.vendors.chats import FORMATS, accepted

pytestmark = [pytest.mark.fuzzing, pytest.mark.postgresql]

SMALL_WINDOW = 1200
LONG = " word" * 300  # two or three such inputs fill the small window
RESULTS = st.sampled_from([0, 40, 120, 220])  # words, so that two always fit beside a long input
SUMMARY_PROMPT = "Sum it up."

MARKER = {"identifier": ACTION, "args": {"what": "this"}}
TARGET = {
    "format": st.sampled_from(FORMATS),
    "context_window": st.sampled_from([SMALL_WINDOW, SMALL_WINDOW, None]),
}
FIELDS = st.fixed_dictionaries(
    {},
    optional=TARGET
    | {
        "facets": st.lists(st.sampled_from(NORMAL_FACETS), unique=True),
        "platform": st.sampled_from(["web", "mail"]),
        "tools": st.sampled_from([[], [{"name": GATED_TOOL}, {"name": FREE_TOOL}]]),
        "action": st.sampled_from([MARKER, None]),
        "context": st.sampled_from([[], [{"name": "Found", "text": "A passage."}]]),
    },
)
DEFAULTS = {
    "format": "openai-chat",
    "context_window": SMALL_WINDOW,
    "facets": [],
    "platform": None,
    "tools": [],
    "action": None,
    "context": [],
}
SMALL = {"context_window": SMALL_WINDOW}
PLACES = st.integers(0, 20)  # counted back from the newest turn that suits


def save_library():
    text = Library().text
    facets = {
        "house": hidden(text("house")),
        "mail": hidden(text("mail"), platform="mail"),
        ACTION: {"kind": "action", "template": text(ACTION) + " {{what}}"},
    }
    for name in NORMAL_FACETS:
        facets[name] = {
            "additional_system_prompt": text(name),
            "deactivation_prompt": "" if name == "mid" else f"{text(name)} is off",
            "tools": [f"{name}_*"],
        }
    desk(
        system_prompt=text("prompt"),
        facet_template="{{facet_display_name}} is on",
        facets=facets,
        snippets={name: {"text": text(name)} for name in SNIPPETS},
        summary_prompt=SUMMARY_PROMPT,
        settings={"max_output_tokens": 100},
    )


def composition_of(answer):
    return json.dumps([answer[key] for key in ("format", "model", "request", "report")])


class Workers:
    """Serves requests in rotation, each worker from caches that the others' writes do not reach."""

    def __init__(self, number):
        caches.clear_all()
        self.waiting = {c: [deepcopy(c._entries) for _ in range(1, number)] for c in caches._caches}

    def rotate(self):
        for cache, waiting in self.waiting.items():
            waiting.append(cache._entries)
            cache._entries = waiting.pop(0)


class Conversation(RuleBasedStateMachine):
    def __init__(self, service, operator, seen):
        super().__init__()
        self.seen = seen  # which rules of fitting the histories have reached
        self.summary_count = 0
        self.cuts = {}  # for each node, what had given way in its latest request
        self.savepoint = transaction.savepoint()
        self.operator = operator
        self.chat = Chat(service, "desk")
        self.library = Library()
        self.rebases = 0
        self.numbers = count(1)
        self.turns = {}  # for each node, the latest answer that held a request
        self.settled_cuts = {}  # for each node, the cut that a retry may go back to
        self.records = {}

    @initialize(fields=FIELDS, workers=st.sampled_from([2, 1, 3]))
    def start(self, fields, workers):
        self.workers = Workers(workers)
        self.add(None, "U0", DEFAULTS | fields, self.chat.ask("U0", **SMALL | fields))

    @rule(exchanges=st.lists(st.tuples(FIELDS, st.booleans()), min_size=1, max_size=4))
    def talk(self, exchanges):
        for fields, is_long in exchanges:
            *_, head = self.turns
            if head.status == "awaiting_reply":
                self.answer(head, calls=0, stopped=False)
            self.ask(head, fields, is_long, name_parent=head.status != "complete")

    @rule(place=PLACES, fields=FIELDS, is_long=st.booleans())
    def branch(self, place, fields, is_long):
        self.ask(pick([None, *self.turns], place), fields, is_long, name_parent=True)

    @rule(place=PLACES, fields=FIELDS, edit=st.booleans())
    def replace(self, place, fields, edit):
        old = pick(self.turns, place)
        content = f"U{next(self.numbers)}" if edit else old.content
        turn = self.turns[old]
        answer = turn.edit(content, **fields) if edit else turn.regenerate(**fields)
        self.add(old.parent, content, old.fields | fields, answer)

    @rule(place=PLACES, fields=FIELDS, rounds=st.lists(RESULTS, min_size=1, max_size=10))
    def run_tools_while_editors_work(self, place, fields, rounds):
        self.branch(place, {"action": MARKER} | fields, is_long=False)
        for words in rounds:
            self.reply(place=0, calls=1, stopped=False)
            self.reword(["prompt", ACTION])
            self.return_results(place=0, together=True, words=words)

    @precondition(lambda self: self.having("awaiting_reply"))
    @rule(place=PLACES, calls=st.integers(0, 2), stopped=st.sampled_from([False, False, True]))
    def reply(self, place, calls, stopped):
        self.answer(pick(self.having("awaiting_reply"), place), calls, stopped)

    @precondition(lambda self: self.having("awaiting_tool_results"))
    @rule(place=PLACES, together=st.booleans(), words=RESULTS)
    def return_results(self, place, together, words):
        node = pick(self.having("awaiting_tool_results"), place)
        ids = node.pending[0 if together else -1 :]
        results = {id: f"T{next(self.numbers)}" + " word" * words for id in ids}
        node.steps[-1][1].update(results)
        before = self.turns[node]
        self.check(node, before.results(**results), before, is_continuation=True)

    @precondition(lambda self: self.having("awaiting_reply"))
    @rule(place=PLACES, fields=st.fixed_dictionaries({}, optional=TARGET))
    def retry(self, place, fields):
        node = pick(self.having("awaiting_reply"), place)
        node.fields = node.fields | fields
        self.check(node, self.turns[node].retry(**fields))

    @precondition(lambda self: self.having("interrupted", "complete"))
    @rule(place=PLACES)
    def come_too_late(self, place):
        turn = self.turns[pick(self.having("interrupted", "complete"), place)]
        for late in (lambda: turn.reply("Late"), lambda: turn.results(a="Late"), turn.retry):
            with refused("conflict"):
                late()

    @rule(place=PLACES)
    def summarise(self, place):
        node = pick(self.turns, place)
        turn, text = self.turns[node], f"S{next(self.numbers)}"
        asked = send(turn.client, "get", f"turns/{turn.id}/summary-request/")
        accepted(asked)
        assert lines_of(asked)[-1] == ("user", reminder(SUMMARY_PROMPT))
        send(turn.client, "post", f"turns/{turn.id}/summary/", {"text": text})
        self.summary_count += 1
        node.summaries.append((self.summary_count, text))

    @rule(everyone=st.booleans(), place=PLACES)
    def rebase(self, everyone, place):
        self.reword(["prompt"])
        self.rebases += 1
        if everyone:
            assert self.operator.post("/api/v1/configurations/desk/rebase/").status_code < 300
        else:
            self.chat.rebase()
        self.ask(pick(self.turns, place), {}, is_long=False, name_parent=True)

    @rule(names=st.sets(st.sampled_from(["prompt", "house", ACTION, *SNIPPETS, *NORMAL_FACETS])))
    def reword(self, names):
        for name in sorted(names):
            self.library.stamps[name] = next(self.numbers)
            text, facets = self.library.text(name), Facet.objects.filter(identifier=name)
            if name == "prompt":
                Configuration.objects.update(system_prompt=text)
            Snippet.objects.filter(identifier=name).update(text=text)
            facets.update(additional_system_prompt=text, template=text + " {{what}}")
            facets.exclude(deactivation_prompt="").update(deactivation_prompt=f"{text} is off")

    @rule(name=st.sampled_from(SNIPPETS), correct=st.booleans(), show=st.booleans(), place=PLACES)
    def withdraw(self, name, correct, show, place):
        snippet = Snippet.objects.filter(identifier=name)
        snippet.update(hidden=True)
        self.library.hidden.add(name)
        self.library.withdrawals.append(name)
        if correct:
            self.reword([name])
        if show:
            snippet.update(hidden=False)
            self.library.hidden.remove(name)
        self.ask(pick(self.turns, place), {}, is_long=False, name_parent=True)

    @rule(name=st.sampled_from(NORMAL_FACETS))
    def flip_a_facets_switch(self, name):
        self.library.inactive ^= {name}
        Facet.objects.filter(identifier=name).update(is_active=name not in self.library.inactive)

    @rule(place=PLACES, cold=st.booleans())
    def rebuild_a_request(self, place, cold):
        if cold:
            caches.clear_all()
        turn = self.turns[pick(self.turns, place)]
        assert composition_of(turn.request()) == composition_of(turn)

    def teardown(self):
        try:
            self.check_the_stored_tree()
        finally:
            transaction.savepoint_rollback(self.savepoint)

    def having(self, *statuses):
        return [node for node in self.turns if node.status in statuses]

    def ask(self, parent, fields, is_long, name_parent):
        content = f"U{next(self.numbers)}" + LONG * is_long
        before = self.turns.get(parent)
        named = {"parent": before and before.id} if name_parent else {}
        inherited = parent.fields | {"action": None, "context": []} if parent else DEFAULTS
        fields = fields if parent else SMALL | fields
        self.add(parent, content, inherited | fields, self.chat.ask(content, **fields, **named))

    def add(self, parent, content, fields, answer):
        node = Node.below(parent, content, fields, self.library, self.rebases)
        before = self.turns.get(parent)
        if parent:
            parent.is_sealed = True
        self.settled_cuts[node] = self.cuts.get(parent, window_model.Gone())
        self.records[answer.id] = Turn.objects.get(id=answer.id).record
        self.check(node, answer, before)

    def answer(self, node, calls, stopped):
        text, ids = f"R{next(self.numbers)}", [f"c{next(self.numbers):08}" for _ in range(calls)]
        node.steps.append((text, dict.fromkeys(ids), stopped or not ids))
        turn = self.turns[node]
        self.settled_cuts[node] = self.cuts[node]
        finish = "stopped" if stopped else None
        made = [call(id, call=id) for id in ids]
        self.check(node, turn.reply(text, tool_calls=made, finish=finish))

    def check(self, node, answer, before=None, is_continuation=False):
        self.workers.rotate()
        assert answer["status"] == node.status
        assert [call["id"] for call in answer["tool_calls"]] == node.pending
        if node.status != "awaiting_reply":
            assert answer["request"] is None
            return
        self.turns[node] = answer
        report = answer["report"]
        settled, gone = self.settled_cuts[node], self.check_the_fit(node, report)
        accepted(answer)
        assert lines_of(answer) == as_written(answer["format"], window_model.request(node, gone))
        assert (answer["format"], tools_of(answer)) == (node.fields["format"], node.tools)
        assert (answer["facets"], report["baseline_stale"]) == (list(node.on), node.is_stale)
        assert report["tokens"]["estimate"] <= report["tokens"]["budget"]
        if before:
            parent = None if is_continuation else node.parent
            check_the_prefix(before, answer, gone != settled, parent)

    def check_the_fit(self, node, report):
        sizes = report["tokens"]
        fixed, budget = sizes["baseline"] + sizes["tools"], sizes["budget"]
        gone = window_model.fitted(node, self.settled_cuts[node], fixed, budget, self.summary_count)
        self.cuts[node] = gone
        estimate = fixed + window_model.size(node, gone)
        is_fresh = any(n > gone.summaries_before for n, _ in window_model.summaries(node))
        expected = window_model.counts(node, gone)
        expected["summary_due"] = estimate >= 0.8 * budget and not is_fresh
        assert ({name: report[name] for name in expected}, sizes["estimate"]) == (
            expected,
            estimate,
        )
        self.seen.update(name for name, value in (expected | vars(gone)).items() if value)
        return gone

    def check_the_stored_tree(self):
        """No stored turn has changed, and a cold worker rebuilds each request to the byte."""
        assert {str(id): r for id, r in Turn.objects.values_list("id", "record")} == self.records
        assert [
            (t.id, t["status"], t["input"]["content"], t["step"]) for t in self.chat.turns()
        ] == [
            (turn.id, node.status, node.content, len(node.steps))
            for node, turn in self.turns.items()
        ]
        for turn in self.turns.values():
            caches.clear_all()
            assert composition_of(turn.request()) == composition_of(turn)


def pick(candidates, place):
    candidates = list(candidates)
    return candidates[-1 - place % len(candidates)]


def check_the_prefix(before, after, gave_way, parent):
    """A request extends the one before it, or else its report says why not."""
    old, new = lines_of(before), lines_of(after)

    def system(lines):
        return [text for role, text in lines if role == "system"]

    if before["format"] != after["format"]:
        causes = ["format"]
    elif tools_of(before) != tools_of(after):
        causes = ["tools"]
    elif system(old) != system(new):
        causes = ["rebase", "withdrawal"]
    elif gave_way:
        causes = ["trim"]
    elif parent and parent.action:
        causes = ["action"]
    elif parent and parent.context:
        causes = ["context"]
        shared = old.index(parent.context[0])
        assert new[:shared] == old[:shared]
    else:
        causes = [None]
        assert new[: len(old)] == old
    assert after["report"]["prefix"]["broken_by"] in causes


def test_random_histories_keep_the_rules_of_placement_and_fitting(service, operator):
    save_library()
    seen = Counter()
    run_state_machine_as_test(
        seed(1)(lambda: Conversation(service, operator, seen)),
        settings=settings(
            max_examples=15,
            stateful_step_count=30,
            database=None,
            phases=[Phase.generate],  # shrinking a failure takes minutes
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert {"dropped_turns", "cleared_results", "dropped_steps", "summary", "summary_due"} <= {
        *seen
    }
