"""Differences between texts and between states of a record, as people read them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from django.db import models
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst

from foundation.fields import JSONTextField
from foundation.history import State
from foundation.models import Record

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r" ?(?:[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|.)", re.DOTALL)
_CONTEXT = 60  # characters that are kept on each side of a change
_MAX_PAIRS = 1_000_000  # matching is quadratic, so longer passages are shown as replaced whole

Run = tuple[str, str]  # a passage before and after


class Difference(NamedTuple):
    label: str
    html: SafeString


def words(before: str, after: str) -> SafeString:
    """HTML with `del` and `ins` around changed words. Long unchanged passages are shortened."""
    runs = _joined(list(_runs(before, after)))
    pieces: list[str] = []
    for index, (old, new) in enumerate(runs):
        if old == new:
            pieces.append(escape(_shortened(old, index == 0, index == len(runs) - 1)))
            continue
        if old.startswith(" ") and new.startswith(" "):
            pieces.append(" ")
            old, new = old[1:], new[1:]
        pieces.append(format_html("<del>{}</del>", old) if old else "")
        pieces.append(format_html("<ins>{}</ins>", new) if new else "")
    return mark_safe("".join(pieces))


def between(before: Mapping[str, str], after: Mapping[str, str]) -> list[Difference]:
    """Compares two sets of labelled texts."""
    pairs = {label: (before.get(label, ""), after.get(label, "")) for label in {**after, **before}}
    return [Difference(label, words(*pair)) for label, pair in pairs.items() if pair[0] != pair[1]]


def readable(model: type[Record], states: Sequence[State]) -> list[dict[str, str]]:
    """Each state as texts under their fields' labels."""
    identifiers = {
        field.name: dict(field.related_model._default_manager.values_list("pk", "identifier"))
        for field in model._meta.many_to_many
    }
    fields = {field.name: field for field in (*model._meta.fields, *model._meta.many_to_many)}

    def labelled(state: State) -> Iterator[tuple[str, str]]:
        for name, value in state.items():
            if name in identifiers:
                value = ", ".join(sorted(identifiers[name].get(pk, "(deleted)") for pk in value))
            if name == "files":
                yield "Files", "\n".join(file_name for _, file_name in value)
            elif name in fields:
                yield capfirst(str(fields[name].verbose_name)), _as_text(fields[name], value)

    return [dict(labelled(state)) for state in states]


def _as_text(field: "models.Field[Any, Any]", value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(field, JSONTextField):
        return "" if value in ("{}", "[]") else json.dumps(json.loads(value), ensure_ascii=False)
    return "" if value is None else str(dict(field.flatchoices).get(value, value))


def _runs(before: str, after: str) -> Iterator[Run]:
    """Lines are matched first, so that words are compared only within changed passages."""
    for old, new in _matched(before.splitlines(True), after.splitlines(True)):
        yield from [(old, new)] if old == new else _matched(_WORD.findall(old), _WORD.findall(new))


def _matched(old: list[str], new: list[str]) -> Iterator[Run]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    yield head, head
    if len(old) * len(new) > _MAX_PAIRS:
        yield "".join(old), "".join(new)
    else:
        for _, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
            yield "".join(old[a:b]), "".join(new[c:d])
    yield tail, tail


def _shared(old: list[str], new: list[str]) -> int:
    unequal = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))


def _joined(runs: list[Run]) -> list[Run]:
    """Changed and unchanged passages, alternating."""
    joined: list[Run] = []
    for old, new in filter(any, runs):
        if joined and (old == new) == (joined[-1][0] == joined[-1][1]):
            joined[-1] = (joined[-1][0] + old, joined[-1][1] + new)
        else:
            joined.append((old, new))
    return joined


def _shortened(text: str, is_first: bool, is_last: bool) -> str:
    if len(text) <= (4 - is_first - is_last) * _CONTEXT:
        return text
    head = "" if is_first else text[:_CONTEXT].rsplit(" ", 1)[0] + " "
    tail = "" if is_last else " " + text[-_CONTEXT:].split(" ", 1)[-1]
    return f"{head}[…]{tail}"
