from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client


@pytest.fixture(autouse=True)
def accounts(db):
    for name in ("first", "second"):
        User.objects.create_user(name, password="right", is_staff=True)


def log_in(username, password, **meta):
    form = {"username": username, "password": password}
    return Client().post("/admin/login/", form, **meta).status_code


def test_five_failures_pause_one_name_at_one_address_for_a_quarter_of_an_hour():
    assert [log_in("first", "wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert log_in("first", "right") == 429
    assert log_in("second", "right") == 302
    assert log_in("first", "right", REMOTE_ADDR="127.0.0.2") == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in("first", "right") == 302


@pytest.mark.parametrize(("behind_proxy", "from_elsewhere"), [(True, 302), (False, 429)])
def test_only_the_proxys_own_word_on_an_address_counts(settings, behind_proxy, from_elsewhere):
    settings.HTTPS = behind_proxy
    for forged in range(5):
        log_in("first", "wrong", HTTP_X_FORWARDED_FOR=f"127.0.1.{forged}, 127.0.0.2")
    assert log_in("first", "right", HTTP_X_FORWARDED_FOR="127.0.0.2") == 429
    assert log_in("first", "right", HTTP_X_FORWARDED_FOR="127.0.0.3") == from_elsewhere


@pytest.mark.parametrize(
    ("form", "other"), [("203.0.113.7", "203.0.113.8"), ("[2001:db8::7]", "[2001:db8::8]")]
)
def test_a_forwarded_address_counts_without_its_port(settings, form, other):
    settings.HTTPS = True
    for port in range(51230, 51235):
        log_in("first", "wrong", HTTP_X_FORWARDED_FOR=f"{form}:{port}")
    assert log_in("first", "right", HTTP_X_FORWARDED_FOR=form.strip("[]")) == 429
    assert log_in("first", "right", HTTP_X_FORWARDED_FOR=f"{other}:51230") == 302


@pytest.mark.parametrize("name", ["a\0b", "x" * 1000])
def test_an_impossible_name_is_an_ordinary_failure(name):
    assert log_in(name, "wrong") == 200
