from foundation.caches import Cache, clear_all


def test_a_value_is_loaded_once_until_the_caches_are_cleared():
    cache, values = Cache(10), iter(["first", "second"])
    assert [cache.fetch("key", values.__next__, len) for _ in range(2)] == ["first", "first"]
    clear_all()
    assert cache.fetch("key", values.__next__, len) == "second"


def test_the_least_recently_used_value_makes_room():
    cache = Cache(10)
    cache.put("a", "A", 4)
    cache.put("b", "B", 4)
    cache.get("a")
    cache.put("c", "C", 4)
    assert [cache.get(key) for key in "abc"] == ["A", None, "C"]


def test_a_value_larger_than_the_cache_is_returned_and_displaces_nothing():
    cache = Cache(10)
    cache.put("a", "A", 4)
    assert cache.fetch("b", lambda: "much too long", len) == "much too long"
    assert [cache.get(key) for key in "ab"] == ["A", None]
