def test_an_unknown_route_is_a_problem(service, editor):
    assert service.get("/api/v1/nothing/").json()["code"] == "not_found"
    assert editor.user.has_perm("snippets.add_snippet")
    assert service.get("/api/v1/docs/").status_code == 200
