"""Publishing and editing through the API, for tests of what services then get."""

from tests.chats import send


def release(operator, configuration="desk", label="production"):
    number = send(operator, "post", f"configurations/{configuration}/releases/", {}, 201)["number"]
    if label:
        point(operator, number, configuration, label)
    return number


def point(operator, number, configuration="desk", label="production"):
    send(operator, "put", f"configurations/{configuration}/labels/{label}/", {"release": number})


def edit(editor, identifier, **fields):
    return send(editor, "patch", f"snippets/{identifier}/", fields)


def write(editor, identifier, **fields):
    return send(editor, "post", "snippets/", {"identifier": identifier, **fields}, 201)


def configure(operator, **fields):
    return send(operator, "patch", "configurations/desk/", fields)


def system_of(composition):
    """The system text after the configuration's own prompt."""
    return composition.messages[0]["content"].removeprefix("Base.").strip()
