"""Chats in the playground, and reads the request beside the chat."""

import json

from django.urls import reverse

PLAYGROUND = "/admin/playground/"


def exchange(page, message, reply, **typed):
    return page.press("Send", message=message, **typed).press("Save reply", reply=reply)


def body(page):
    return json.loads(page.html.select_one("#body").get_text())


def messages(page):
    return body(page)["messages"]


def download(page):
    link = page.html.select_one("#raw a")
    return page.visitor.get(link["href"]).content


def tree_url(id, page="change"):
    return reverse(f"admin:conversations_conversation_{page}", args=[id])
