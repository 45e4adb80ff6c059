"""Hypothesis strategies for what other programs send: chats, schemas and streams.

The tests that use them are seeded and quick. `FACETRY_EXAMPLES=20000` makes them long and random.
"""

import os
from copy import deepcopy

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from tests.vendors.chats import image
from tests.vendors.replies import Call, Thought


def examples(quick):
    wanted = int(os.environ.get("FACETRY_EXAMPLES", 0))
    return settings(
        max_examples=wanted or quick,
        derandomize=not wanted,
        phases=list(Phase) if wanted else [Phase.generate],  # Shrinking can take minutes.
        report_multiple_bugs=False,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def either(*values):
    return st.sampled_from(values)


def objects(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


words = either("", " ", "a", "Two words.", "\n", "Größe 😀", "<think>", "</think> b", "{}", "<")
junk = either(None, True, False, 0, -1, 7, 1.5, "", "text", [], [1], [{}], {}, {"type": "text"})


@st.composite
def damaged(draw, sound):
    """A value in which up to three members are gone or are something else."""
    holder = [deepcopy(draw(sound))]
    for _ in range(draw(st.integers(1, 3))):
        places, pending = [], [holder[0]]
        while pending:
            parent = pending.pop()
            for key in parent if isinstance(parent, dict) else range(len(parent)):
                places.append((parent, key))
                pending += [parent[key]] if isinstance(parent[key], dict | list) else []
        if places:
            parent, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.booleans()):
                parent[key] = deepcopy(draw(junk))
            else:
                del parent[key]
    return holder[0]


_PNG = image()["image_url"]["url"].partition(",")[2]
_ids = either("a", "b", "call:1", "", None)
_names = either("find", "shop.stock", "", "在庫")
_text = objects({"type": either("text", "input_text"), "text": words}, cache_control=st.just({}))
_media = either(
    image(),
    image(kind="gif"),
    {"type": "image_url", "image_url": "https://example.com/7"},
    {"type": "image", "data": _PNG, "mimeType": "image/png"},
    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": _PNG}},
    {"type": "image", "data": "AAAA", "mimeType": "image/bmp"},
    {"type": "document_url", "document_url": "https://example.com/a.pdf"},
    {"type": "file", "file": {"file_id": "file-7"}},
    {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
    {"type": "resource", "resource": {"uri": "file:///a", "text": "Notes."}},
    {"type": "resource_link", "uri": "file:///a", "name": "a"},
)
_arguments = either("{}", '{"a": 1}', "", "{", "[1]", {"a": None}, None)
_signed = st.just({"google": {"thought_signature": "c2ln"}})
_calls = objects(
    {"function": objects({"name": _names}, arguments=_arguments, parsed_arguments=junk)},
    id=_ids,
    type=either("function", None),
    extra_content=_signed,
)
_reply_parts = st.one_of(
    _text,
    objects({"type": st.just("thinking"), "thinking": words | st.lists(_text, max_size=2)}),
    objects({"type": st.just("tool_use"), "id": _ids, "name": _names}, input=_arguments),
)
_results = objects({"type": st.just("tool_result"), "tool_use_id": _ids}, content=words)
_messages = st.one_of(
    objects(
        {"role": either("system", "developer"), "content": words | st.lists(_text, max_size=2)}
    ),
    objects(
        {
            "role": st.just("user"),
            "content": words | st.lists(_text | _media | _results, max_size=3),
        },
        name=_names,
        other=junk,
    ),
    objects(
        {"role": st.just("assistant")},
        content=st.none()
        | words
        | st.just("<think>a</think>b")
        | st.lists(_reply_parts, max_size=3),
        tool_calls=st.none() | st.lists(_calls, max_size=3),
        function_call=st.none() | objects({"name": _names}, arguments=_arguments),
        reasoning_content=st.none() | words,
        reasoning=words,
        reasoning_details=st.just([{"type": "reasoning.encrypted", "data": "c2ln"}]),
        refusal=st.none() | words,
    ),
    objects(
        {"role": either("tool", "function")},
        tool_call_id=_ids,
        name=_names,
        content=words | junk | st.lists(_text | _media, max_size=2),
    ),
)
chats = st.lists(_messages, max_size=8)

KEYS = ("a", "b", "c")
_leaves = either(
    {"type": "string"},
    {"type": "string", "minLength": 2, "title": "Name"},
    {"type": "integer", "minimum": 1, "exclusiveMaximum": 3},
    {"type": ["integer", "null"], "default": None},
    {"type": "boolean"},
    {"type": "null"},
    {"enum": ["a", 1]},
    {"const": "a"},
    {"$ref": "#/$defs/A"},
    {"$ref": "#/$defs/B", "description": "Another."},
    {"$ref": "#/definitions/C"},
    {},
)


def _object_schemas(inner):
    @st.composite
    def build(draw):
        properties = draw(st.dictionaries(either(*KEYS), inner, max_size=3))
        required = [name for name in properties if draw(st.booleans())]
        others = draw(
            either({}, {}, {"additionalProperties": False}, {"additionalProperties": True})
        )
        return {"type": "object", "properties": properties, "required": required, **others}

    return build()


def _compound(inner):
    several = st.lists(inner, min_size=1, max_size=3)
    return st.one_of(
        _object_schemas(inner),
        objects({"type": st.just("array"), "items": inner}, minItems=either(0, 1, 2)),
        objects({"type": st.just("array"), "prefixItems": several}),
        objects({"anyOf": several}),
        objects({"oneOf": several}),
        objects({"allOf": several}),
    )


_subschemas = st.recursive(_leaves, _compound, max_leaves=5)
_objects = _object_schemas(_subschemas)
_roots = st.one_of(
    _objects,
    _objects,
    st.just({"$ref": "#/$defs/A"}),
    st.dictionaries(
        either("anyOf", "oneOf", "allOf"),
        st.lists(_objects | st.just({"$ref": "#/$defs/A"}), min_size=1, max_size=2),
        min_size=1,
        max_size=1,
    ),
)
schemas = st.builds(
    lambda root, a, b: (
        {"$defs": {"A": a, "B": b}, "definitions": {"C": {"type": "string"}}} | deepcopy(root)
    ),
    _roots,
    _objects,
    _objects,
)

_blocks = st.one_of(
    either("a", "Two words.", " ", " Größe 😀\n", "x <think>", "<thin"),
    st.builds(Thought, either("plan", "Two words.")),
    st.builds(Call, either("find", "other"), either(None, {"a": "b c"}, {"a": {"b": [1, None]}})),
)
reply_blocks = st.lists(_blocks, max_size=5).map(
    lambda blocks: sorted(blocks, key=lambda block: not isinstance(block, Thought))
)
