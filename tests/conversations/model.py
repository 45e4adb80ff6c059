"""The placement rules again, as plainly as they can be written, sharing no code with the product.

A request is a list of (role, text) lines. The model keeps whole copies where the product keeps
references. `window_model` decides what gives way.
"""

from dataclasses import dataclass, field

from tests.chats import reminder

NORMAL_FACETS = ("alpha", "mid", "zeta")
SNIPPETS = ("one", "two")
ACTION = "rewrite"
GATED_TOOL, FREE_TOOL = "alpha_tool", "free_tool"


@dataclass
class Library:
    """Every text holds a stamp that an edit renews, so that old wording is recognisable."""

    stamps: dict = field(default_factory=dict)
    hidden: set = field(default_factory=set)
    inactive: set = field(default_factory=set)
    withdrawals: list = field(default_factory=list)

    def text(self, name):
        return f"{name} v{self.stamps.get(name, 0)}"

    def activation(self, facet):
        return [directive(f"{facet} is on"), directive(self.text(facet))]

    def deactivation(self, facet):
        return [] if facet == "mid" else [directive(f"{self.text(facet)} is off")]


@dataclass
class Baseline:
    prompt: str
    snippets: dict
    hidden_facets: list
    withdrawals: int  # how many had happened when it was built
    rebases: int

    @classmethod
    def build(cls, library, platform, rebases):
        snippets = {name: library.text(name) for name in SNIPPETS if name not in library.hidden}
        hidden = ["house", "mail"] if platform == "mail" else ["house"]
        texts = [library.text(name) for name in hidden]
        return cls(library.text("prompt"), snippets, texts, len(library.withdrawals), rebases)

    def lines(self, library):
        def is_sent(name, text):
            was_withdrawn = name in library.withdrawals[self.withdrawals :]
            return name not in library.hidden and (not was_withdrawn or library.text(name) == text)

        blocks = [f"{name}:\n{text}" for name, text in self.snippets.items() if is_sent(name, text)]
        base = "\n\n".join([self.prompt, *blocks])
        return [("system", text) for text in (base, *self.hidden_facets)]


@dataclass(eq=False)
class Node:
    parent: "Node | None"
    content: str
    fields: dict  # every field of the turn, given or inherited
    baseline: Baseline
    system: list
    is_stale: bool
    on: dict  # the facets in effect, with the directives that switched them on
    directives: list
    action: list
    steps: list = field(default_factory=list)  # (text, {call id: result or None}, is_final)
    is_sealed: bool = False
    summaries: list = field(default_factory=list)  # (number, text), oldest first

    @classmethod
    def below(cls, parent, content, fields, library, rebases):
        baseline = fresh = Baseline.build(library, fields["platform"], rebases)
        if parent and parent.baseline.rebases == rebases:
            baseline = parent.baseline
        before = parent.on if parent else {}
        selected = sorted(set(fields["facets"]) - library.inactive)
        on = {facet: before.get(facet) or library.activation(facet) for facet in selected}
        directives = [
            *(line for facet in before if facet not in on for line in library.deactivation(facet)),
            *(line for facet in on if facet not in before for line in on[facet]),
        ]
        marker = fields["action"]
        action = [directive(f"{library.text(ACTION)} {marker['args']['what']}")] if marker else []
        system = baseline.lines(library)
        is_stale = system != fresh.lines(library)
        return cls(parent, content, fields, baseline, system, is_stale, on, directives, action)

    @property
    def ancestors(self):
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def pending(self):
        _, results, is_final = self.steps[-1] if self.steps else ("", {}, True)
        return [] if is_final else [id for id, result in results.items() if result is None]

    @property
    def status(self):
        if self.steps and self.steps[-1][2]:
            return "complete"
        if self.is_sealed:
            return "interrupted"
        return "awaiting_tool_results" if self.pending else "awaiting_reply"

    @property
    def tools(self):
        names = [tool["name"] for tool in self.fields["tools"]]
        return [name for name in names if name != GATED_TOOL or "alpha" in self.on]

    @property
    def context(self):
        return [("user", f"{block['name']}:\n{block['text']}") for block in self.fields["context"]]


def directive(text):
    return ("user", reminder(text))
