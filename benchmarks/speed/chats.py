"""A stored chat, held over HTTP as a service would."""

from typing import Any

import psycopg

from benchmarks.speed import workloads
from benchmarks.speed.load import Connection
from benchmarks.speed.servers import Facetry
from benchmarks.speed.workloads import Json, ToolTurn, prose

_STORED_BYTES = """
    SELECT (SELECT sum(octet_length(record) + octet_length(request))
            FROM conversations_turn WHERE conversation_id = %(id)s)
         + (SELECT sum(octet_length(record)) FROM conversations_step WHERE conversation_id = %(id)s)
         + (SELECT sum(octet_length(content))
            FROM conversations_sharedvalue WHERE conversation_id = %(id)s)
"""


class Chat:
    def __init__(self, server: Facetry, connection: Connection, configuration: str) -> None:
        self._server, self._connection = server, connection
        self.id: str = self._post("conversations/", configuration=configuration)["id"]
        self.head = ""
        self.turns = 0

    def _post(self, path: str, **body: Any) -> Any:
        return self._server.call(self._connection, path, body)

    def plain_turn(self, **fields: Any) -> None:
        fields["content"] = prose((self.id, self.turns), 120)
        self.head = self._post(f"conversations/{self.id}/turns/", **fields)["id"]
        self._post(f"turns/{self.head}/reply/", text=prose(self.head, 300))
        self.turns += 1

    def tool_turn(self, **fields: Any) -> list[Json]:
        """Returns the turn's two requests."""
        turn = ToolTurn.number(self.turns)
        fields |= {"content": turn.question, "tools": workloads.TOOLS}
        first = self._post(f"conversations/{self.id}/turns/", **fields)
        self.head = first["id"]
        self._post(f"turns/{self.head}/reply/", tool_calls=[turn.call])
        results = [{"id": turn.call["id"], "content": turn.result}]
        second = self._post(f"turns/{self.head}/tool-results/", results=results)
        self._post(f"turns/{self.head}/reply/", text=turn.answer)
        self.turns += 1
        return [first["request"], second["request"]]

    def start_task(self, task: str, **fields: Any) -> None:
        fields |= {"content": task, "tools": workloads.TOOLS}
        self.head = self._post(f"conversations/{self.id}/turns/", **fields)["id"]

    def step(self, number: int, result: str) -> Json:
        """One call and its result. Returns the request that follows them."""
        call = {"id": f"call_{number}", "name": "find_order"}
        self._post(f"turns/{self.head}/reply/", tool_calls=[call])
        results = [{"id": call["id"], "content": result}]
        return dict(self._post(f"turns/{self.head}/tool-results/", results=results)["request"])

    def next_turn(self) -> bytes:
        """A request that can be repeated, because it names its parent."""
        body = {"content": prose(self.head, 120), "parent": self.head}
        return self._server.request(f"conversations/{self.id}/turns/", body)

    def stored_bytes(self) -> int:
        with psycopg.connect(self._server.environment["DATABASE_URL"]) as database:
            return int(next(database.execute(_STORED_BYTES, {"id": self.id}))[0])
