"""Whose conversations a member of staff may read."""

from typing import cast

from django.db.models import QuerySet
from django.http import HttpRequest

from conversations.models import Conversation

READ_ALL = "conversations.read_all_conversations"


def conversations_for(request: HttpRequest) -> QuerySet[Conversation]:
    if request.user.has_perm(READ_ALL):
        return Conversation.objects.all()
    return Conversation.objects.filter(account_id=cast(int, request.user.pk))
