"""The baseline: the system text that a branch starts with, and the withdrawals from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.blocks import block
from engine.bundle import BundleInForce, Snippet
from engine.parts import REQUEST, Notice, SystemKind, SystemText
from engine.placement import hidden_facets
from engine.variables import Filler


@dataclass(frozen=True)
class Setup:
    """The baseline fields of a request or a conversation, the configuration aside."""

    release: int | str | None = None
    assistant: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    system_prompt: str | None = None
    snippets: tuple[str, ...] = ()
    # The leading system messages among the caller's. None if there is no system message at all.
    system_messages: tuple[str, ...] | None = None


class Assistant(NamedTuple):
    identifier: str
    prompt: str
    files: tuple[str, ...]


class SnippetState(NamedTuple):
    """What the current records say about an identifier."""

    live: Snippet | None
    withdrawn_at: int  # the revision of its latest withdrawal
    revision: int  # the library's, now


States = Callable[[tuple[str, ...]], Mapping[str, SnippetState]]


@dataclass(frozen=True)
class Block:
    identifier: str
    part: SystemText
    metadata: dict[str, Any]
    text_digest: str  # of the snippet's own text, before variables
    revision: int  # of the library, when that text was read

    def is_withdrawn(self, state: SnippetState) -> bool:
        """After a withdrawal, stored text comes back only while it is the snippet's very text."""
        if state.live is None:
            return True
        return state.withdrawn_at > self.revision and state.live.text_digest != self.text_digest


@dataclass(frozen=True)
class Baseline:
    prompt: tuple[SystemText, ...] = ()
    blocks: tuple[Block, ...] = ()
    rest: tuple[SystemText, ...] = ()  # the assistant's prompt, then the hidden facets
    files: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()

    def kept_blocks(self, withdrawn: Sequence[str]) -> list[Block]:
        return [block for block in self.blocks if block.identifier not in withdrawn]

    def texts(self, withdrawn: Sequence[str]) -> list[SystemText]:
        return [*self.prompt, *(block.part for block in self.kept_blocks(withdrawn)), *self.rest]

    def withdrawn(self, states: States) -> tuple[str, ...]:
        current = states(tuple(block.identifier for block in self.blocks))
        return tuple(b.identifier for b in self.blocks if b.is_withdrawn(current[b.identifier]))


def build(
    in_force: BundleInForce,
    setup: Setup,
    platform: str,
    assistant: Assistant | None,
    states: States,
) -> Baseline:
    filler = Filler(in_force.bundle.variables | setup.variables)
    notices: list[Notice] = []
    prompt = _prompt(in_force, setup, filler, notices)
    blocks = _blocks(in_force, setup, states, filler, notices)
    rest: list[SystemText] = []
    if assistant:
        source = f"assistant:{assistant.identifier}"
        rest += _texts("assistant_prompt", [filler.fill(assistant.prompt)], source)
    elif setup.assistant:
        detail = f"The assistant '{setup.assistant}' no longer exists."
        notices.append(Notice("assistant_unavailable", detail))
    for facet in hidden_facets(in_force, platform):
        rest += _texts("hidden_facet", [filler.fill(facet.additional_system_prompt)], facet.source)
    files = assistant.files if assistant else ()
    return Baseline(prompt, blocks, tuple(rest), files, (*notices, *filler.notices))


def imported(texts: Iterable[str]) -> Baseline:
    """A snapshot's system messages are its whole baseline."""
    return Baseline(prompt=_texts("imported_prompt", texts, REQUEST))


def _texts(kind: SystemKind, texts: Iterable[str], source: str) -> tuple[SystemText, ...]:
    return tuple(SystemText(kind, text, source) for text in texts if text.strip())


def _prompt(
    in_force: BundleInForce, setup: Setup, filler: Filler, notices: list[Notice]
) -> tuple[SystemText, ...]:
    if setup.system_messages is not None:
        detail = "A system message in `messages` replaces the configuration's prompt and snippets."
        notices.append(Notice("system_prompt_suppressed", detail))
        if setup.system_messages or setup.system_prompt is None:
            return _texts("prompt", setup.system_messages, REQUEST)
    else:
        notices += in_force.notices
    if setup.system_prompt is not None:
        return _texts("prompt", [filler.fill(setup.system_prompt)], REQUEST)
    bundle = in_force.bundle
    source = f"configuration:{bundle.identifier}"
    return _texts("prompt", [filler.fill(bundle.system_prompt)], source)


def _blocks(
    in_force: BundleInForce, setup: Setup, states: States, filler: Filler, notices: list[Notice]
) -> tuple[Block, ...]:
    selected = in_force.bundle.snippets if setup.system_messages is None else []
    blocks = {s.identifier: _block(s, in_force.revision, filler) for s in selected}
    for identifier, state in states(setup.snippets).items():
        present = blocks.get(identifier)
        if state.live is None:
            detail = f"The snippet '{identifier}' was unknown or not live, and is left out."
            notices.append(Notice("snippet_unavailable", detail))
        elif present is None or present.is_withdrawn(state):
            blocks[identifier] = _block(state.live, state.revision, filler)
    return tuple(filter(None, blocks.values()))


def _block(snippet: Snippet, revision: int, filler: Filler) -> Block | None:
    text = block(snippet.name, filler.fill(snippet.text))
    if not text:
        return None
    part = SystemText("snippet", text, f"snippet:{snippet.identifier}")
    return Block(snippet.identifier, part, snippet.metadata, snippet.text_digest, revision)
