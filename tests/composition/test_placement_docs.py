"""Runs the worked examples of docs/placement.md."""

import json
import re
from pathlib import Path

from tests.chats import API
from tests.desk import directive
from tests.library_files import load

PAGE = (Path(__file__).parents[2] / "docs" / "placement.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def message(line):
    role, text = line.replace(r"\n", "\n").split(maxsplit=1)
    return directive(text) if role == "reminder" else {"role": role, "content": text}


def test_each_example_yields_the_request_below_it(operator):
    load(*blocks("yaml"))
    ids, requests = {}, []
    for example in blocks("http"):
        for line in example.splitlines():
            method, route, body = line.split(maxsplit=2)
            post = getattr(operator, method.lower())
            response = post(API + route.format(**ids), json.loads(body))
            assert response.status_code in (200, 201), response.content
            answer = response.json()
            ids.setdefault("id", answer.get("id"))
        ids["turn"] = answer["id"]
        requests.append(answer["request"]["messages"])
        if len(requests) == 2:
            ids["second"] = answer["id"]
    assert len(requests) == 5
    assert requests == [[*map(message, shown.splitlines())] for shown in blocks("text")]
