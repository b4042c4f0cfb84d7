from numba.core import caching

from rlike.numerics.compiled import kernel


def test_a_kernel_works_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: 2 * x)(4) == 8
