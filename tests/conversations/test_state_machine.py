"""Random histories over HTTP, each request compared with a plain model of the rules."""

import json
from copy import deepcopy
from itertools import count

import pytest
from django.db import transaction
from hypothesis import HealthCheck, seed, settings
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
from tests.chats import Chat, call, refused
from tests.conversations.lines import lines_of, tools_of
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

pytestmark = [pytest.mark.fuzzing, pytest.mark.postgresql]

SMALL_WINDOW = 1200
LONG = " word" * 300  # two or three such inputs fill the small window
MAX_STEPS = 3  # so that one turn always fits it

MARKER = {"identifier": ACTION, "args": {"what": "this"}}
TARGET = {
    "format": st.sampled_from(["openai-chat", "anthropic"]),
    "context_window": st.sampled_from([SMALL_WINDOW, None]),
}
FIELDS = st.fixed_dictionaries(
    {},
    optional=TARGET
    | {
        "facets": st.lists(st.sampled_from(NORMAL_FACETS), unique=True),
        "platform": st.sampled_from(["web", "mail"]),
        "tools": st.sampled_from([[], [{"name": GATED_TOOL}, {"name": FREE_TOOL}]]),
        "action": st.sampled_from([MARKER, None]),
    },
)
DEFAULTS = {
    "format": "openai-chat",
    "context_window": None,
    "facets": [],
    "platform": None,
    "tools": [],
    "action": None,
}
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
    def __init__(self, service, operator):
        super().__init__()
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
        self.add(None, "U0", DEFAULTS | fields, self.chat.ask("U0", **fields))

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

    @rule(place=PLACES, fields=FIELDS, rounds=st.integers(1, MAX_STEPS))
    def run_tools_while_editors_work(self, place, fields, rounds):
        self.branch(place, {"action": MARKER} | fields, is_long=False)
        for _ in range(rounds):
            self.reply(place=0, calls=1, stopped=False)
            self.reword(["prompt", ACTION])
            self.return_results(place=0, together=True)

    @precondition(lambda self: self.having("awaiting_reply"))
    @rule(place=PLACES, calls=st.integers(0, 2), stopped=st.sampled_from([False, False, True]))
    def reply(self, place, calls, stopped):
        self.answer(pick(self.having("awaiting_reply"), place), calls, stopped)

    @precondition(lambda self: self.having("awaiting_tool_results"))
    @rule(place=PLACES, together=st.booleans())
    def return_results(self, place, together):
        node = pick(self.having("awaiting_tool_results"), place)
        results = {id: f"T{next(self.numbers)}" for id in node.pending[0 if together else -1 :]}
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
        inherited = parent.fields | {"action": None} if parent else DEFAULTS
        self.add(parent, content, inherited | fields, self.chat.ask(content, **fields, **named))

    def add(self, parent, content, fields, answer):
        node = Node.below(parent, content, fields, self.library, self.rebases)
        before = self.turns.get(parent)
        if parent:
            parent.is_sealed = True
        self.settled_cuts[node] = before["report"]["dropped_turns"] if before else 0
        self.records[answer.id] = Turn.objects.get(id=answer.id).record
        self.check(node, answer, before)

    def answer(self, node, calls, stopped):
        calls = calls if len(node.steps) < MAX_STEPS else 0
        text, ids = f"R{next(self.numbers)}", [f"c{next(self.numbers)}" for _ in range(calls)]
        node.steps.append((text, dict.fromkeys(ids), stopped or not ids))
        turn = self.turns[node]
        self.settled_cuts[node] = turn["report"]["dropped_turns"]
        finish = "stopped" if stopped else None
        self.check(node, turn.reply(text, tool_calls=[*map(call, ids)], finish=finish))

    def check(self, node, answer, before=None, is_continuation=False):
        self.workers.rotate()
        assert answer["status"] == node.status
        assert [call["id"] for call in answer["tool_calls"]] == node.pending
        if node.status != "awaiting_reply":
            assert answer["request"] is None
            return
        self.turns[node] = answer
        report = answer["report"]
        assert lines_of(answer) == node.request(report["dropped_turns"])
        assert (answer["format"], tools_of(answer)) == (node.fields["format"], node.tools)
        assert (answer["facets"], report["baseline_stale"]) == (list(node.on), node.is_stale)
        assert report["tokens"]["estimate"] <= report["tokens"]["budget"]
        assert report["dropped_turns"] >= self.settled_cuts[node]
        if node.fields["context_window"] is None:
            assert report["dropped_turns"] == self.settled_cuts[node]
        if before:
            had_action = not is_continuation and node.parent.action
            check_the_prefix(before, answer, had_action)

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


def check_the_prefix(before, after, had_action):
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
    elif before["report"]["dropped_turns"] != after["report"]["dropped_turns"]:
        causes = ["trim"]
    elif had_action:
        causes = ["action"]
    else:
        causes = [None]
        assert new[: len(old)] == old
    assert after["report"]["prefix"]["broken_by"] in causes


def test_random_histories_keep_the_placement_rules(service, operator):
    save_library()
    run_state_machine_as_test(
        seed(1)(lambda: Conversation(service, operator)),
        settings=settings(
            max_examples=15,
            stateful_step_count=30,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
