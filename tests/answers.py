"""Reads the API's lists and errors."""


def identifiers(response):
    assert response.status_code == 200, response.content
    return [record["identifier"] for record in response.json()["results"]]


def pointers(response):
    """The details of a 400, by the field that each points at."""
    assert response.status_code == 400, response.content
    return {error["pointer"]: error["detail"] for error in response.json()["errors"]}
