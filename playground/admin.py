"""Gives the playground its place in the admin."""

from conversations.models import PLAYGROUND_PERMISSION
from foundation.admin.site import Entry, add_page
from playground import views

add_page(
    "playground/",
    views.playground,
    name="playground",
    permission=PLAYGROUND_PERMISSION,
    entry=Entry("Tools", 1, "Playground"),
)
add_page(
    "playground/<uuid:id>/",
    views.playground,
    name="playground_chat",
    permission=PLAYGROUND_PERMISSION,
)
