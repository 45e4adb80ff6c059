"""Presses the playground's buttons, and reads the request beside them."""

import copy
import json

from django.urls import reverse

PLAYGROUND = "/admin/playground/"


def press(page, name, /, **typed):
    """As `Page.press`, for buttons that have an aria-label, a `form` or a `formaction`."""
    page = copy.copy(page)
    page.html = copy.copy(page.html)
    form = page.html.select_one("#page")
    for radio in form.select("[type=radio]:not([checked])"):
        radio.decompose()
    form.extend(page.html.select("[form=page]"))
    button = next(b for b in form.select("button") if b.get("aria-label", b.get_text()) == name)
    button.string = name
    action = button.get("formaction", form.get("action", "")).partition("#")[0]
    form["action"] = action if action.startswith("/") else page.url.partition("?")[0] + action
    return page.press(name, **typed)


def exchange(page, message, reply, **typed):
    return press(press(page, "Send", message=message, **typed), "Save reply", reply=reply)


def body(page):
    return json.loads(page.html.select_one("#body").get_text())


def messages(page):
    return body(page)["messages"]


def download(page):
    link = page.html.select_one("#raw a")
    return page.visitor.get(link["href"]).content


def tree_url(id, page="change"):
    return reverse(f"admin:conversations_conversation_{page}", args=[id])
