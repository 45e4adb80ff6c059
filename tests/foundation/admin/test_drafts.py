"""What was typed when the login ended, without the help of scripts."""

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile

from snippets.models import Snippet
from tests.admin.pages import Visitor, url_of


def log_in(page, user):
    user.set_password("a password for tests")
    user.save()
    return page.press("Log in", username=user.username, password="a password for tests")


@pytest.mark.parametrize("is_new", [False, True])
def test_a_form_comes_back_after_the_login(as_editor, tone, is_new):
    page = as_editor.open(url_of(Snippet, "add") if is_new else url_of(tone))
    Session.objects.all().delete()
    examples = {"examples-user": ["A", "B"], "examples-assistant": ["a", "b"]}
    page = log_in(page.press("Save", identifier="new", text="Mine", **examples), as_editor.user)
    assert "not saved yet" in page.text(".messagelist")
    assert Snippet.objects.get().text == tone.text
    page.press("Save")
    saved = Snippet.objects.latest("pk")
    assert (saved.text, [pair["user"] for pair in saved.examples]) == ("Mine", ["A", "B"])


def test_a_held_form_still_knows_its_base(as_editor, tone):
    page = as_editor.open(url_of(tone))
    Session.objects.all().delete()
    Snippet.objects.update(text="Theirs")
    page = log_in(page.press("Save", text="Mine"), as_editor.user).press("Save")
    assert page.text("#conflict .theirs") == "Theirs"


def test_someone_else_who_logs_in_does_not_get_it(as_editor, operator, tone):
    page = as_editor.open(url_of(tone))
    Session.objects.all().delete()
    assert log_in(page.press("Save", text="Mine"), operator.user).value("text") == tone.text


def test_nothing_is_held_for_a_stranger(tone):
    Visitor().post(url_of(tone), {"text": "Mine", "_draft": "made up"})
    assert not Session.objects.exists()


def test_a_form_that_a_new_login_has_outdated_comes_back_unsaved(as_editor, tone):
    as_editor.handler.enforce_csrf_checks = True
    page = as_editor.open(url_of(tone))
    as_editor.cookies["csrftoken"] = "a" * 32
    assert as_editor.post(url_of(tone), {"text": "Forged"}).status_code == 403
    page = page.press("Save", text="Mine")
    assert (page.value("text"), Snippet.objects.get().text) == ("Mine", tone.text)
    page.press("Save")
    assert Snippet.objects.get().text == "Mine"


@pytest.mark.parametrize(
    ("referrer", "target"),
    [("http://testserver/admin/a/?b=c", "/admin/a/%3Fb%3Dc"), ("http://other.test/admin/a/", "")],
)
def test_the_login_leads_back_to_the_page_of_the_form(support, referrer, target):
    url = url_of(support, "publish")
    response = Visitor().post(url, headers={"Referer": referrer})
    assert response.headers["Location"] == f"/admin/login/?next={target or url}"


def test_an_upload_that_the_login_has_lost_is_named(as_operator, billing):
    page = as_operator.open(url_of(billing))
    Session.objects.all().delete()
    page = page.press("Save", add_files=SimpleUploadedFile("prices.txt", b"Text"))
    assert "prices.txt" in log_in(page, as_operator.user).text("#forgotten")


def test_the_note_of_a_release_comes_back_after_the_login(as_operator, support):
    page = as_operator.open(url_of(support, "releases"))
    Session.objects.all().delete()
    page = log_in(page.press("Publish release 1", note="Mine"), as_operator.user)
    assert not support.releases.exists()
    page.press("Publish release 1")
    assert support.releases.get().note == "Mine"


def test_a_button_that_came_too_late_says_that_nothing_was_done(as_editor, tone):
    url, hide = url_of(Snippet, "changelist"), {"action": "hide", "_selected_action": tone.pk}
    expired = Visitor().post(url, hide, headers={"Sec-Fetch-Mode": "navigate"}, follow=True)
    assert "Your login had expired, so nothing was done." in expired.text
    as_editor.handler.enforce_csrf_checks = True
    assert "Nothing was done" in as_editor.post(url, hide).text


def test_rebasing_a_deleted_configuration_keeps_what_was_typed(as_operator, operator, support):
    page = as_operator.open(url_of(support))
    operator.delete("/api/v1/configurations/support/")
    page = page.press("Rebase running conversations", system_prompt="Mine")
    assert (page.value("system_prompt"), bool(page.text("#deleted"))) == ("Mine", True)
