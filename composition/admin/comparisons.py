"""The difference between two bundles: two releases, or a release and the draft."""

import json
from dataclasses import asdict
from typing import Any

from composition.library import Library
from engine.baseline import Setup
from engine.bundle import Bundle
from engine.formats.base import split
from engine.problems import Problem
from foundation.admin import differences


def between(before: Bundle | None, after: Bundle) -> list[differences.Difference]:
    """Compares what was frozen, whatever has been withdrawn since."""
    return differences.between(_described(before) if before else {}, _described(after))


def _described(bundle: Bundle) -> dict[str, str]:
    values: dict[str, Any] = {
        "Prompt": _base_prompt(bundle),
        "Snippet tags": bundle.snippet_tags,
        "Snippets": [snippet.identifier for snippet in bundle.snippets],
        "Variables": bundle.variables,
        "Format": bundle.format,
        "Model": bundle.model,
        "Context window": bundle.context_window,
        "Settings": bundle.settings,
        "Extra body": bundle.extra_body,
        "Facets": list(bundle.facets),
        "Facet template": bundle.facet_template,
    }
    for snippet in bundle.snippets:
        values[f"Snippet {snippet.identifier}: metadata"] = snippet.metadata
    for identifier, facet in bundle.facets.items():
        for name, value in asdict(facet).items():
            if name != "identifier":
                values[f"Facet {identifier}: {name.replace('_', ' ')}"] = value
    return {label: _as_text(value) for label, value in values.items()}


def _base_prompt(bundle: Bundle) -> str:
    """Without the hidden facets, which are compared one by one."""
    library = Library()
    try:
        parts = library.baseline(library.in_force_with(bundle), Setup(), "").texts(())
    except Problem as problem:
        return problem.detail
    return "\n\n".join(split([part for part in parts if part.kind != "hidden_facet"])[0])


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return ", ".join(value) if isinstance(value, list) else str(value)
