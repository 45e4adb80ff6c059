import json
from io import StringIO

import pytest
from django.core.management import call_command

from engine.problems import Problem
from tests.chats import compose
from tests.desk import BASE, desk, user


def test_the_command_prints_what_the_route_answers(service):
    desk()
    output = StringIO()
    call_command("compose", "desk", "Grüße", stdout=output)
    answer = compose(service, "desk", "Grüße")
    assert json.loads(output.getvalue()) == answer
    assert answer.messages == [BASE, user("Grüße")]


@pytest.mark.parametrize(
    ("configuration", "text", "cause"),
    [
        ("dsek", "U1", "Did you mean 'desk'"),
        ("desk", " ", "blank"),
        ("desk", "\udcff", "surrogate"),
    ],
    ids=["configuration", "blank", "undecodable"],
)
def test_the_command_names_the_cause_of_a_failure(db, configuration, text, cause):
    desk()
    with pytest.raises(Problem, match=cause):
        call_command("compose", configuration, text)
