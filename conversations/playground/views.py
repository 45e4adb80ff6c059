"""The playground's page. The URL names a chat and a turn; a button's `do` acts on that turn."""

from contextlib import suppress
from typing import Any, cast
from uuid import UUID

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from composition.models import LibraryRevision
from conversations import answers, branches, ownership
from conversations.answers import Json, Outcome
from conversations.branches import Branch
from conversations.display import curl
from conversations.display.inspection import inspect
from conversations.display.transcript import transcript
from conversations.display.tree import Place, Tree, query_for
from conversations.operations import erasure
from conversations.playground import chats, forms, offer
from conversations.playground.forms import PlaygroundForm
from conversations.playground.vendors import VENDORS
from foundation.callers import Caller
from foundation.problems import Problem

PERMISSION = "snippets.change_snippet"


def playground(request: HttpRequest, id: UUID | None = None) -> HttpResponse:
    caller = Caller(cast(int, request.user.pk), LibraryRevision.stamp())
    page = _Page(request, caller, _place(request, caller, id) if id else None)
    if page.form.is_valid():
        try:
            if url := page.act(request.POST.get("do", "")):
                return redirect(url)
        except Problem as problem:
            page.fault = problem.detail
    context = admin.site.each_context(request) | page.context()
    return TemplateResponse(request, "admin/playground/page.html", context)


def _place(request: HttpRequest, caller: Caller, id: UUID) -> Place:
    """Only its own chats: a conversation that a service keeps is not for experiments."""
    conversation = ownership.conversations_of(caller).filter(id=id).first()
    if conversation is None or not chats.is_playgrounds(conversation):
        raise Http404("You have no such chat in the playground.")
    return Tree(conversation).place(request.GET)


class _Page:
    def __init__(self, request: HttpRequest, caller: Caller, place: Place | None) -> None:
        self.request, self.caller, self.place = request, caller, place
        self.is_editing = place is not None and "edit" in request.GET
        self.fault = ""
        self.form = PlaygroundForm(self._data())

    def act(self, name: str) -> str | None:
        """Does what a button asks for, and returns where to go next."""
        if name == "send":
            self._require("message", "Type a message first.")
            return _url_of(self._write(self.form.turn()))
        if self.place is None:
            return None
        caller, conversation = self.caller, self.place.tree.conversation
        match name:
            case "regenerate":
                return _url_of(chats.regenerate(caller, self._turn_id(), self.form.setup()))
            case "reply":
                self._require("reply", "Type the reply first.")
                return _url_of(
                    chats.reply(caller, self._turn_id(), self.form.cleaned_data["reply"])
                )
            case "fetch":
                return _url_of(chats.fetch_reply(caller, self._turn_id()))
            case "rebase":
                chats.rebase(caller, conversation, self.form.setup())
                return f"{self.request.path}{self.place.query}#next"
            case "delete":
                erasure.delete(caller, str(conversation.id))
                messages.success(self.request, "The chat was deleted.")
                return reverse("admin:playground")
        return None

    def context(self) -> dict[str, Any]:
        context = {
            "title": "Playground",
            "form": self.form,
            "fault": self.fault,
            "is_editing": self.is_editing,
            "recent_snippets": offer.recent_snippets(),
            "opens_body": "format" in self.request.POST,
        }
        posted = self.request.POST
        is_preview = posted.get("do") == "preview" or ("do" not in posted and "previewed" in posted)
        if self.place is None:
            return context | self._preview()
        shown = self._preview() if is_preview else self._shown(self._branch(self.place.position))
        return context | self._chat(self.place) | shown

    def _data(self) -> Any:
        if self.request.method == "POST":
            return self.request.POST
        if self.place is None:
            return forms.linked(self.request.GET)
        turn = self._branch(self._composer_position(self.place)).leaf.record
        return forms.resumed(self.place.tree.conversation, turn, edit=self.is_editing)

    def _write(self, turn: Json) -> Outcome:
        setup = self.form.setup()
        if self.place is None:
            return chats.start(self.caller, setup, turn)
        write = chats.edit if self.is_editing else chats.send
        return write(self.caller, self._turn_id(), setup, turn)

    def _preview(self) -> dict[str, Any]:
        """The request that Send would make."""
        if not self.form.is_valid():
            return {"is_preview": True}
        turn = self.form.turn()
        if not turn["content"].strip():
            turn["content"] = forms.SAMPLE_MESSAGE
        try:
            with chats.rehearsal():
                shown = self._shown(chats.branch_of(self.caller, self._write(turn)))
        except Problem as problem:
            return {"is_preview": True, "request_fault": problem.detail}
        return shown | {"is_preview": True}

    def _shown(self, branch: Branch) -> dict[str, Any]:
        format = self.request.POST.get("format")
        return {
            "inspection": inspect(self.request, branch, self.place, format),
            "curl": curl.post(self.request, "compose/", chats.stateless_body(branch)),
        }

    def _chat(self, place: Place) -> dict[str, Any]:
        branch = self._branch(len(place.branch))
        stored = answers.conversation(place.tree.conversation)
        summary = [stored[name] for name in ("configuration", "release", "assistant", "platform")]
        suffix = "&edit" if self.is_editing else ""
        context = {
            "place": place,
            "conversation": place.tree.conversation,
            "transcript": transcript(place),
            "can_change": not self.is_editing,
            "setup_summary": filter(None, summary),
            "new_chat": forms.link_to(stored),
            "composer_query": place.query_at(self._composer_position(place)) + suffix,
            "format_query": place.query + suffix,
        }
        if (sent := branch.leaf.sent) and branch.leaf.status() == "awaiting_reply":
            context |= {"awaited": sent, "vendor": VENDORS[sent.format]}
        # If the configuration takes no turns now, the next attempt at one says so.
        with suppress(Problem):
            context["baseline"] = chats.baseline_state(self.caller, branch)
        return context

    def _composer_position(self, place: Place) -> int:
        return place.position if self.is_editing else len(place.branch)

    def _turn_id(self) -> str:
        assert self.place is not None
        return self.place.turn_id(self.place.position)

    def _branch(self, position: int) -> Branch:
        assert self.place is not None
        return branches.load(self.place.tree.conversation, self.place.turn_id(position))

    def _require(self, field: str, advice: str) -> None:
        if not self.form.cleaned_data[field].strip():
            raise Problem("invalid", advice)


def _url_of(outcome: Outcome) -> str:
    turn = outcome.turn
    page = reverse("admin:playground_chat", args=[turn.conversation])
    return f"{page}{query_for(turn.number, turn.depth + 1)}#turn-{turn.depth + 1}"
