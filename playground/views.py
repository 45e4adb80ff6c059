"""The playground's page. The URL names a chat and a turn; a button's `do` acts on that turn."""

from contextlib import suppress
from functools import cache
from typing import Any, cast
from uuid import UUID

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.datastructures import MultiValueDict

from composition.models import LibraryRevision
from conversations.api import answers
from conversations.api.answers import Json
from conversations.display import curl
from conversations.display.inspection import inspect
from conversations.display.transcript import transcript
from conversations.display.tree import Place, Tree, query_for
from conversations.operations import erasure
from conversations.operations.outcomes import Outcome
from conversations.storage import ownership
from conversations.storage.branches import Branch
from engine.problems import Problem
from foundation.callers import Caller
from playground import chats, forms, offer
from playground.forms import PlaygroundForm
from providers.vendors import VENDORS

# Not a permission to view: the page stores chats, and can spend a vendor's key.

Context = dict[str, Any]


def playground(request: HttpRequest, id: UUID | None = None) -> HttpResponse:
    caller = Caller(cast(int, request.user.pk), LibraryRevision.library_state())
    page = _ChatPage(request, caller, id) if id else _Page(request, caller)
    fault = ""
    try:
        if page.form.is_valid() and (url := page.act(request.POST.get("do", ""))):
            return redirect(url)
    except Problem as problem:
        fault = problem.detail
    context = {
        **admin.site.each_context(request),
        **page.context(),
        "title": "Playground",
        "form": page.form,
        "fault": fault,
        "recent_snippets": offer.recent_snippets(),
        "opens_body": "format" in request.POST,
    }
    return TemplateResponse(request, "admin/playground/page.html", context)


class _Page:
    """Until a first turn is sent, there is only a preview to show."""

    def __init__(self, request: HttpRequest, caller: Caller) -> None:
        self.request, self.caller = request, caller
        self.form = PlaygroundForm(request.POST if request.method == "POST" else self._initial())

    def act(self, name: str) -> str | None:
        """Does what a button asks for, and returns where to go next."""
        if name != "send":
            return None
        self.form.require("message")
        return _url_of(self._write(self.form.turn()))

    def context(self) -> Context:
        return self._preview(None)

    def _initial(self) -> MultiValueDict[str, str]:
        return forms.linked(self.request.GET)

    def _write(self, turn: Json) -> Outcome:
        return chats.start(self.caller, self.form.setup(), turn)

    def _preview(self, place: Place | None) -> Context:
        """The request that Send would make."""
        context: Context = {"is_preview": True}
        if not self.form.is_valid():
            return context
        turn = self.form.turn()
        if not turn["content"].strip():
            turn["content"] = forms.SAMPLE_MESSAGE
        try:
            with chats.rehearsal():
                return context | self._shown(chats.branch_of(self.caller, self._write(turn)), place)
        except Problem as problem:
            return context | {"request_fault": problem.detail}

    def _shown(self, branch: Branch, place: Place | None) -> Context:
        return {
            "inspection": inspect(self.request, branch, place, self.request.POST.get("format")),
            "curl": curl.post(self.request, "compose/", chats.stateless_body(branch)),
        }


class _ChatPage(_Page):
    """Only the playground's own: a conversation that a program keeps is not for experiments."""

    def __init__(self, request: HttpRequest, caller: Caller, id: UUID) -> None:
        conversation = ownership.conversations_of(caller).filter(id=id).first()
        if conversation is None or not conversation.is_playgrounds:
            raise Http404("You have no such chat in the playground.")
        self.conversation = conversation
        self.place = place = Tree(conversation).place(request.GET)
        self.load = cache(place.load)
        self.is_editing = "edit" in request.GET
        # The turn that a message replaces, or follows.
        self.anchor = place.position if self.is_editing else len(place.branch)
        super().__init__(request, caller)

    def act(self, name: str) -> str | None:
        caller, form = self.caller, self.form
        match name:
            case "regenerate":
                return _url_of(chats.regenerate(caller, self._turn_id(), form.setup()))
            case "reply":
                return _url_of(chats.reply(caller, self._turn_id(), form.require("reply")))
            case "fetch":
                return _url_of(chats.fetch_reply(caller, self._turn_id()))
            case "rebase":
                chats.rebase(caller, self.conversation, form.setup())
                return f"{self.request.path}{self.place.query}#next"
            case "delete":
                erasure.delete(caller, str(self.conversation.id))
                messages.success(self.request, "The chat was deleted.")
                return reverse("admin:playground")
        return super().act(name)

    def context(self) -> Context:
        place, stored = self.place, answers.conversation(self.conversation)
        summary = [stored[name] for name in ("configuration", "release", "assistant", "platform")]
        suffix = "&edit" if self.is_editing else ""
        return {
            "place": place,
            "conversation": self.conversation,
            "transcript": transcript(place),
            "is_editing": self.is_editing,
            "can_change": not self.is_editing,
            "setup_summary": filter(None, summary),
            "new_chat": forms.link_to(stored),
            "composer_query": place.query_at(self.anchor) + suffix,
            "format_query": place.query + suffix,
            **self._next_steps(self.load(len(place.branch))),
            **self._request(),
        }

    def _next_steps(self, branch: Branch) -> Context:
        context: Context = {}
        if (sent := branch.leaf.sent) and branch.leaf.status() == "awaiting_reply":
            context |= {"awaited": sent, "vendor": VENDORS[sent.format]}
        # If the configuration takes no turns now, the next attempt at one says so.
        with suppress(Problem):
            context["baseline"] = chats.baseline_state(self.caller, branch)
        return context

    def _request(self) -> Context:
        posted = self.request.POST
        # A format button has no `do`, and keeps to what the page was showing.
        if posted.get("do") == "preview" or ("do" not in posted and "previewed" in posted):
            return self._preview(self.place)
        return self._shown(self.load(self.place.position), self.place)

    def _initial(self) -> MultiValueDict[str, str]:
        turn = self.load(self.anchor).leaf.record
        return forms.resumed(self.conversation, turn, edit=self.is_editing)

    def _write(self, turn: Json) -> Outcome:
        write = chats.edit if self.is_editing else chats.send
        return write(self.caller, self._turn_id(), self.form.setup(), turn)

    def _turn_id(self) -> str:
        return self.place.turn_id(self.place.position)


def _url_of(outcome: Outcome) -> str:
    turn = outcome.turn
    page = reverse("admin:playground_chat", args=[turn.conversation])
    return f"{page}{query_for(turn.number, turn.depth + 1)}#turn-{turn.depth + 1}"
