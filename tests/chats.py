"""Holds chats over HTTP, as a service would.

    chat = Chat(service, "support", user="ada")
    chat.ask("U1").reply("R1")
    turn = chat.ask("U2", facets=["alpha"])
    turn.reply(tool_calls=[call("a")]).results(a="42")["request"]
    with refused("conflict"):
        turn.results(a="again")

Keywords are the body's fields. Every call returns the answer as it came, and changes no earlier
one. An answer with an unexpected status raises `Refusal`.
"""

from contextlib import contextmanager

from engine.problems import STATUSES

API = "/api/v1/"


class Refusal(AssertionError):
    def __init__(self, response):
        super().__init__(response.status_code, response.content)
        self.response = response


@contextmanager
def refused(code, *pointers):
    """Expects this problem, pointing at exactly these fields. Yields it, filled in afterwards."""
    problem = {}
    try:
        yield problem
    except Refusal as refusal:
        response = refusal.response
    else:
        raise AssertionError(f"The request succeeded, and {code} was expected.")
    assert response.status_code == STATUSES[code], response.content
    assert response["Content-Type"] == "application/problem+json"
    problem.update(response.json())
    found = tuple(error["pointer"] for error in problem.get("errors", ()))
    assert (problem["code"], found) == (code, pointers), problem


def send(client, method, path, body=None, status=200, **options):
    response = getattr(client, method)(API + path, body, **options)
    if response.status_code != status:
        raise Refusal(response)
    return response.json() if response.content else None


def pages(client, path, **query):
    """Every result of a list."""
    page = send(client, "get", path, query)
    results = page["results"]
    while page["next"]:
        page = send(client, "get", page["next"].partition(API)[2])
        results += page["results"]
    return results


def compose(client, configuration, content=None, **fields):
    body = {"configuration": configuration, **_given(content=content), **fields}
    return Composition(send(client, "post", "compose/", body))


def call(id, name="search", **arguments):
    return {"id": id, "name": name, "arguments": arguments}


def reminder(text):
    return f"<system-reminder>\n{text}\n</system-reminder>"


class Composition(dict):
    @property
    def messages(self):
        return self["request"]["messages"]

    @property
    def warnings(self):
        return [warning["code"] for warning in self["report"]["warnings"]]


class Turn(Composition):
    def __init__(self, client, answer):
        super().__init__(answer)
        self.client = client
        self.id = self["id"]

    def reply(self, text=None, **fields):
        return self._post("reply", _given(text=text) | fields)

    def results(self, *results, **contents):
        """Takes whole results, or the content for each call's id."""
        short = ({"id": id, "content": content} for id, content in contents.items())
        return self._post("tool-results", {"results": [*results, *short]})

    def retry(self, **fields):
        return self._post("retry", fields)

    def edit(self, content=None, **fields):
        return self._post("edit", _given(content=content) | fields, 201)

    def regenerate(self, **fields):
        return self._post("regenerate", fields, 201)

    def read(self):
        return Turn(self.client, send(self.client, "get", f"turns/{self.id}/"))

    def request(self):
        return Composition(send(self.client, "get", f"turns/{self.id}/request/"))

    def snapshot(self):
        return send(self.client, "get", f"turns/{self.id}/snapshot/")

    def _post(self, route, body, status=200):
        answer = send(self.client, "post", f"turns/{self.id}/{route}/", body, status)
        return Turn(self.client, answer)


class Chat(dict):
    def __init__(self, client, configuration, **fields):
        body = {"configuration": configuration, **fields}
        super().__init__(send(client, "post", "conversations/", body, 201))
        self.client = client
        self.id = self["id"]
        self.path = f"conversations/{self.id}/"

    def ask(self, content=None, **fields):
        body = _given(content=content) | fields
        return Turn(self.client, send(self.client, "post", self.path + "turns/", body, 201))

    def rebase(self, **fields):
        return send(self.client, "post", self.path + "rebase/", fields)

    def turns(self, **query):
        return [Turn(self.client, t) for t in pages(self.client, self.path + "turns/", **query)]

    def read(self):
        return send(self.client, "get", self.path)

    def change(self, **fields):
        return send(self.client, "patch", self.path, fields)

    def delete(self):
        send(self.client, "delete", self.path, status=204)


def _given(**fields):
    return {name: value for name, value in fields.items() if value is not None}
