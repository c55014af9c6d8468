"""Whatever is wrong with the cache of kernels costs a compile, and never an error or a wrong number."""

import errno
import runpy

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from hcpn.jit.kernels import kernel, part


def tripled(number):
    return 3 * number


times = tripled


def through_a_part(number):
    return times(number)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert called(5) == (15, "compiled")
    return tmp_path


def called(number):
    """The result of a kernel as a new process would have it, and where its code came from."""
    fresh = kernel(tripled)
    return fresh(number), "loaded" if fresh.stats.cache_hits else "compiled"


def with_a_flipped_bit(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda own: own[:40], lambda own: bytes(len(own))])
def test_a_damaged_file_is_compiled_anew_and_mended(cache, suffix, damage):
    (file,) = cache.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [called(5), called(5)] == [(15, "compiled"), (15, "loaded")]


def test_machine_code_with_a_flipped_bit_is_not_run(cache):
    (file,) = cache.rglob("*.nbc")
    file.write_bytes(with_a_flipped_bit(file.read_bytes()))
    assert called(5) == (15, "compiled")


def test_a_full_disk_does_not_leave_the_code_of_another_signature(cache, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    next(cache.rglob("*.nbi")).unlink()
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", fail)
    assert [called(0.5), called(0.5)] == [(1.5, "compiled")] * 2


def test_a_change_to_a_part_in_another_file_is_not_missed(cache, monkeypatch):
    for factor in (2, 10):
        (file := cache / "parts.py").write_text(f"def times(number):\n    return {factor} * number\n")
        monkeypatch.setitem(globals(), "times", part(runpy.run_path(str(file))["times"]))
        assert kernel(through_a_part)(5) == 5 * factor
