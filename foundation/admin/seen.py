"""What a page showed, as a hidden value that its form sends back."""

from typing import Any

from django.core import signing

from engine import jsontext
from foundation import history
from foundation.history import State
from foundation.models import Record

_SALT = "foundation.admin.seen"
_VERSIONS = 25


def sign(value: Any) -> str:
    return signing.Signer(salt=_SALT).sign_object(value, compress=True)


def read(token: str) -> Any:
    """None for anything that `sign` did not write."""
    try:
        return signing.Signer(salt=_SALT).unsign_object(token)
    except signing.BadSignature:
        return None


def digest(value: Any) -> str:
    return jsontext.digest(jsontext.dumps(value))


def state_in(token: str, record: Record) -> State:
    """The state that a form began from. Empty if unknown: any difference is then a conflict."""
    state = read(token)
    if isinstance(state, dict):
        return state
    # A form of version 0.1.0 sends a digest of the fields that there were then.
    model = type(record)
    versions = list(history.versions_of(model, record.pk)[:_VERSIONS])
    for version, state in zip(versions, history.states_in(model, versions), strict=True):
        names = [*history.fields_in(version), *history.relations(model)]
        if digest({name: state[name] for name in names if name in state}) == token:
            return dict(state)
    return {}
