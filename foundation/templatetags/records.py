from typing import Any

from django import template

from foundation.admin.names import Names
from foundation.models import Record

register = template.Library()


@register.simple_tag(takes_context=True)
def name_of(context: Any, record: object) -> str:
    """The record's name, with its identifier where another has the same name."""
    if not isinstance(record, Record):
        return str(record)
    # The bottom of the render context lasts for the whole page, includes too.
    names: Names = context.render_context.dicts[0].setdefault(Names, Names())
    return names.of(record)
