"""What formats and models are known to refuse. An unknown model gets what was asked for."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from engine.model_settings import Settings
from engine.parts import Notice


@dataclass(frozen=True)
class Quirks:
    efforts: str = "none minimal low medium high xhigh max"
    default_effort: str = "none"
    sampling: Literal["always", "never", "without_reasoning"] = "always"
    verbosity: bool = False
    output_range: tuple[int, int] = (1, 2**31)
    forces_tools: bool = True
    # How effort is put where it is not simply named: Claude's `thinking` type, Gemini's budget.
    thinking_on: str = ""
    thinking_off: str = ""
    thinking_budget: bool = False
    efforts_that_think: str = ""  # refused while thinking is off
    chat_tools: Literal["always", "without_reasoning", "without_effort"] = "always"
    images: int = 0
    short_call_ids: bool = False
    needs_reasoning_content: bool = False
    refuses_other_keys: bool = False
    needs_signature: bool = False
    media_in_results: bool = False


Table = tuple[tuple[str, dict[str, Any]], ...]

_TO_HIGH = "low medium high"
_TO_XHIGH = "low medium high xhigh"
_TO_MAX = "low medium high xhigh max"
_REASONS = {"sampling": "without_reasoning", "default_effort": "medium"}
_CAN_REASON = {"sampling": "without_reasoning", "efforts": f"none {_TO_XHIGH}"}
_PLAIN_TOOLS = {"chat_tools": "without_reasoning"}

# In each table, the first row whose pattern is found in the model's name applies.
_OPENAI: Table = (
    (r"\b(chat)?gpt-[34]|\bgpt-5-chat", {"efforts": "", "verbosity": False}),
    (r"(^|/)o[134](-|$)", {**_REASONS, "efforts": _TO_HIGH, "verbosity": False}),
    (r"\bgpt-5(-|$)", {**_REASONS, "efforts": f"minimal {_TO_HIGH}"}),
    (r"\bgpt-5\.[123]\b", _CAN_REASON),
    (r"\bgpt-5\.4\b", {**_CAN_REASON, **_PLAIN_TOOLS}),
    (r"\bgpt-5\.5\b", {**_CAN_REASON, **_REASONS, "chat_tools": "without_effort"}),
    (
        r"\bgpt-(5\.6|6-sol|6-luna|6\.1-terra)\b",
        {**_REASONS, **_PLAIN_TOOLS, "efforts": f"none {_TO_MAX}"},
    ),
    (r"\bgpt-(6-astra|6\.1-sol|6\.[23])\b", {**_REASONS, **_PLAIN_TOOLS, "efforts": _TO_MAX}),
)

_CLAUDE = {"output_range": (1, 128_000), "thinking_on": "adaptive", "efforts": f"none {_TO_MAX}"}
_CAN_STOP = {**_CLAUDE, "thinking_off": "disabled", "efforts_that_think": "xhigh max"}
_ANTHROPIC: Table = (
    (r"claude-opus-4-5", {"efforts": f"none {_TO_HIGH}", "output_range": (1, 64_000)}),
    (r"claude-(haiku|sonnet)-4-5", {"efforts": "none", "output_range": (1, 64_000)}),
    (r"claude-(3|(opus|sonnet)-4(-[012]|@|$))", {"efforts": "none"}),
    (r"claude-(opus|sonnet)-4-6", {**_CLAUDE, "efforts": f"none {_TO_HIGH} max"}),
    (r"claude-opus-4-[78]", _CLAUDE),
    (r"claude-sonnet-5-5", {**_CAN_STOP, "thinking_off": "between_tools", "forces_tools": False}),
    (
        r"claude-(opus-5-5|(fable|mythos)-5-[12])\b",
        {**_CLAUDE, "efforts": _TO_MAX, "forces_tools": False},
    ),
    (r"claude-(fable|mythos)-5", {**_CLAUDE, "efforts": _TO_MAX}),
    (r"claude-sonnet-5(?!-\d\b)", {**_CAN_STOP, "efforts_that_think": ""}),
    (r"claude-(haiku-5-5|opus-5(?!-\d\b))", _CAN_STOP),
)

_GEMINI_3 = {"needs_signature": True, "media_in_results": True}
_NEW_GEMINI = {**_GEMINI_3, "sampling": "never", "efforts": _TO_HIGH}
_GEMINI: Table = (
    (r"gemini-(1|2\.0)", {"efforts": ""}),
    (r"gemini-2\.5-pro", {"thinking_budget": True, "efforts": f"minimal {_TO_HIGH}"}),
    (r"gemini-2\.5", {"thinking_budget": True, "efforts": f"none minimal {_TO_HIGH}"}),
    (r"gemini-3(\.1)?-pro", {**_GEMINI_3, "efforts": _TO_HIGH}),
    (r"gemini-3\.6", {**_NEW_GEMINI, "efforts": f"minimal {_TO_HIGH}"}),
    (r"gemini-4.*(hydrogen|neon)", {**_NEW_GEMINI, "efforts": _TO_XHIGH}),
    (r"gemini-(3\.[78]|4)", _NEW_GEMINI),
    (r"gemini-3", {**_GEMINI_3, "efforts": f"minimal {_TO_HIGH}"}),
)

_COMPATIBLE: Table = (
    (
        r"(mis|mix|minis|magis|devs|codes|pix|vox)tral",
        {"short_call_ids": True, "refuses_other_keys": True, "images": 8},
    ),
    (r"deepseek", {"needs_reasoning_content": True}),
    (r"gemini-[34]", {"needs_signature": True}),
)

_FORMATS: dict[str, tuple[Quirks, Table]] = {
    "openai-chat": (Quirks(verbosity=True), _OPENAI),
    "openai-compatible": (Quirks(), _COMPATIBLE),
    "openai-responses": (Quirks(verbosity=True, output_range=(16, 2**31)), _OPENAI),
    "anthropic": (Quirks(efforts=_TO_MAX, sampling="never"), _ANTHROPIC),
    "gemini": (Quirks(efforts=f"minimal {_TO_XHIGH}"), _GEMINI),
}


@lru_cache(maxsize=256)
def quirks_of(format: str, model: str) -> Quirks:
    quirks, table = _FORMATS[format]
    found = next((row for pattern, row in table if re.search(pattern, model.lower())), {})
    quirks = replace(quirks, **found)
    if format == "openai-chat":
        return replace(quirks, efforts=quirks.efforts.removesuffix(" max"))
    return replace(quirks, chat_tools="always")


def negotiate(
    format: str, model: str, asked: Settings, *, with_tools: bool = False
) -> tuple[Settings, list[Notice]]:
    """The settings that can be sent, and a warning for each that cannot."""
    quirks = quirks_of(format, model)
    settings = asked.copy()
    notices = []

    def drop(name: str, reason: str = "") -> None:
        if (value := settings.pop(name, None)) is not None:  # type: ignore[misc]
            detail = f"{model} does not take {name}={value} in the format '{format}'{reason}."
            notices.append(Notice("setting_dropped", detail))

    if settings.get("reasoning_effort") not in quirks.efforts.split():
        drop("reasoning_effort")
    if with_tools and quirks.chat_tools != "always" and settings.get("reasoning_effort") != "none":
        drop("reasoning_effort", " together with tools; 'openai-responses' does")
        if quirks.chat_tools == "without_reasoning" and quirks.default_effort != "none":
            settings["reasoning_effort"] = "none"
    reasons = settings.get("reasoning_effort", quirks.default_effort) != "none"
    if quirks.sampling == "never" or (quirks.sampling == "without_reasoning" and reasons):
        for name in ("temperature", "top_p"):
            drop(name, "" if quirks.sampling == "never" else " while it reasons")
    if not quirks.verbosity:
        drop("verbosity")
    if "max_output_tokens" in settings:
        lowest, highest = quirks.output_range
        allowed = min(max(settings["max_output_tokens"], lowest), highest)
        if allowed != settings["max_output_tokens"]:
            drop("max_output_tokens", f"; {allowed} is sent instead")
            settings["max_output_tokens"] = allowed
    return settings, notices
