"""Regular expressions in schemas. They are JavaScript's, so Python's compiler cannot judge them."""

import re

_TOKEN = re.compile(r"\\.?|\[(?:\\.|[^\]\\])*+(?P<end>\])?|[()]", re.DOTALL)
_CHARACTER = r"\\(?:[^A-Za-z1-9]|[bfnrtv]|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4})"
_SET = rf"\[\^?+(?:{_CHARACTER}|\\[dDsSwW](?!-[^\]])|[^\]\\])++\]"
_PORTABLE = re.compile(rf"(?:{_CHARACTER}|\\[BdDsSwW]|{_SET}|\((?:\?:|(?!\?))|[^\\(\[])*+")


def is_well_formed(pattern: str) -> bool:
    """Whether its groups, sets and escapes are complete, and it is no shell pattern."""
    depth = 0
    for token in _TOKEN.finditer(pattern):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0 or token[0] == "\\" or (token[0][0] == "[" and not token["end"]):
            return False
    return not depth and not pattern.startswith(("*", "+", "?"))


def is_portable(pattern: str) -> bool:
    r"""Whether every engine reads it: no lookaround, named group, backreference or `\p{L}`."""
    return bool(_PORTABLE.fullmatch(pattern)) and is_well_formed(pattern)
