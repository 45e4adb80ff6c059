from tests.demos import demo, facetry  # noqa: F401
