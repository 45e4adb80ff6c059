"""Tools may have any name. One that some provider refuses is mapped, and mapped back."""

import re
from collections.abc import Sequence

from engine import jsontext
from engine.choices import Tool

# What every provider takes, so that a name is the same whichever format a turn uses.
_LEGAL = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_ILLEGAL_CHARACTER = re.compile(r"[^A-Za-z0-9_-]")


class ToolNames:
    def __init__(self, tools: Sequence[Tool]) -> None:
        names = {tool.name for tool in tools if tool.native is None}
        self._sent = {name: name for name in filter(_LEGAL.fullmatch, names)}
        self._declared: dict[str, str] = {}
        self.maps_any = len(self._sent) < len(names)
        for name in sorted(names - self._sent.keys()) if self.maps_any else ():
            legal = _legal(name)
            while legal in self._sent or legal in self._declared:
                legal = _legal(legal)
            self._sent[name], self._declared[legal] = legal, name

    def sent(self, name: str) -> str:
        """Also for a call to no declared tool, whose name a model may have invented."""
        if name in self._sent:
            return self._sent[name]
        return name if _LEGAL.fullmatch(name) else ("_" + _ILLEGAL_CHARACTER.sub("_", name))[:64]

    def declared(self, name: str) -> str:
        return self._declared.get(name, name)


def _legal(name: str) -> str:
    """The hash keeps `a.b` and `a/b` apart, whichever other tools come and go."""
    readable = _ILLEGAL_CHARACTER.sub("_", name)
    if readable[0] in "-0123456789":
        readable = "_" + readable
    return f"{readable[:57]}_{jsontext.digest(name.encode())[:6]}"
