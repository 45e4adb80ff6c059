from tests.demos import demo, facetry, vendors  # noqa: F401
