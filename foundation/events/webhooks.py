"""Posts each event to FACETRY_WEBHOOK_URL until it is accepted, signed as Standard Webhooks.

Every worker runs this. It claims an event by moving its next attempt beyond the time-out, so that
others leave it alone, and take it over if this worker dies.
"""

import asyncio
import os
from datetime import timedelta

import aiohttp
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from engine import jsontext
from foundation.events.models import Event
from foundation.events.serializers import EventSerializer

ANSWER_SECONDS = 10
_CLAIM = timedelta(seconds=ANSWER_SECONDS + 5)
_LONGEST_PAUSE_SECONDS = 3600
_BATCH = 20
_MOST_AT_ONCE = 200
# A quick receiver gets events one by one and in order, and a slow one holds none of them up.
_HEAD_START_SECONDS = 0.05


def deliver_due() -> None:
    """Returns when no event is due or under way."""
    if not (claimed := _claim(_BATCH)):
        return
    under_way: dict[asyncio.Task[str], Event] = {}
    # The loop runs only between queries, because Django refuses to make one inside it.
    with asyncio.Runner() as runner:
        session = runner.run(_session())
        try:
            while claimed or under_way:
                for event in claimed:
                    under_way[task := runner.get_loop().create_task(_post(session, event))] = event
                    runner.run(asyncio.wait([task], timeout=_HEAD_START_SECONDS))
                pause = 0 if len(claimed) == _BATCH else 1
                done, _ = runner.run(asyncio.wait(under_way, timeout=pause))
                if done:
                    _note([(under_way.pop(task), task.result()) for task in done])
                claimed = _claim(min(_BATCH, _MOST_AT_ONCE - len(under_way)))
        finally:
            runner.run(session.close())


def _claim(most: int) -> list[Event]:
    due = Event.objects.filter(due_at__lte=timezone.now())
    if not (most and due.exists()):  # asked first, as a transaction takes SQLite's write lock
        return []
    with transaction.atomic():
        events = list(due.select_for_update(skip_locked=True).order_by("attempts", "id")[:most])
        Event.objects.filter(id__in=[event.id for event in events]).update(
            due_at=timezone.now() + _CLAIM, attempts=F("attempts") + 1
        )
    return events


@transaction.atomic
def _note(outcomes: list[tuple[Event, str]]) -> None:
    now = timezone.now()
    for event, failure in sorted(outcomes, key=lambda outcome: outcome[0].id):
        waiting = Event.objects.filter(id=event.id, delivered_at=None)
        if failure:
            pause = min(2 ** (event.attempts + 1), _LONGEST_PAUSE_SECONDS)
            waiting.update(due_at=now + timedelta(seconds=pause), failure=failure)
        else:
            waiting.update(due_at=None, delivered_at=now, failure="")


async def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=_MOST_AT_ONCE),
        timeout=aiohttp.ClientTimeout(total=ANSWER_SECONDS),
        trust_env=True,
    )


async def _post(session: aiohttp.ClientSession, event: Event) -> str:
    """Why the delivery failed, or nothing. It never quotes the URL, which may hold a secret."""
    body = jsontext.dumps(dict(EventSerializer(event).data))
    # With the time, because a database that was restored from a backup uses ids again.
    id, now = f"evt_{event.id}_{int(event.at.timestamp())}", timezone.now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.WEBHOOK_SECRET).sign(id, now, body.decode()),
    }
    try:
        async with session.post(
            settings.WEBHOOK_URL, data=body, headers=headers, allow_redirects=False
        ) as answer:
            return "" if 200 <= answer.status < 300 else f"The receiver answered {answer.status}."
    except TimeoutError:
        return f"The receiver gave no answer within {ANSWER_SECONDS} seconds."
    except aiohttp.ClientSSLError:
        return "TLS failed: check the receiver's certificate."
    except aiohttp.ClientConnectorDNSError:
        return "The receiver's host name is unknown."
    except aiohttp.ClientConnectorError as error:
        return f"The receiver cannot be reached: {os.strerror(error.errno or 0)}."
    except (aiohttp.ClientError, ValueError) as error:
        return f"The call broke off ({type(error).__name__})."
