"""The hashes by which CatBoost knows a label, and a combination of values."""

from __future__ import annotations

from boosting.model.ensemble import Label

_WORD = 2**64 - 1
_COMBINER = 0x4906BA494954CB65
_K0, _K1, _K2, _K3 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F, 0xC949D7C7509E6557
_PAIR = 0x9DDFEA08EB382D69


def label_text(label: Label) -> str:
    """The text that CatBoost hashes for a label. A truth value is spelled as 0 or 1."""
    return label if isinstance(label, str) else str(int(label))


def label_hash(label: Label) -> int:
    """The low 32 bits of the hash of a label's text, with a sign.

    >>> label_hash("m"), label_hash(1) == label_hash("1") == label_hash(True)
    (601633200, True)
    """
    return (_city_hash(label_text(label).encode(errors="surrogatepass")) + 2**31) % 2**32 - 2**31


def combination_weights(count: int) -> list[int]:
    """The key of some values in a table is their sum with these weights, modulo 2^64.

    CatBoost starts at 0 and takes `key = M * (key + M * value)` for each value, which is linear in the values.
    """
    return [pow(_COMBINER, count + 1 - position, 2**64) for position in range(count)]


def _city_hash(data: bytes) -> int:
    """Version 1.0 of CityHash64 (Pike and Alakuijala, 2011). The packages on PyPI have later ones, which differ.

    Sums and products are left unreduced until a shift to the right needs their 64 bits.
    """
    size = len(data)
    if size <= 16:
        return _hash_of_short(data)
    if size <= 32:
        a, b, c, d = _at(data, 0) * _K1, _at(data, 8), _at(data, -8) * _K2, _at(data, -16) * _K0
        return _paired(_rotated(a - b, 43) + _rotated(c, 30) + d, a + _rotated(b ^ _K3, 20) - c + size)
    if size <= 64:
        start = _at(data, 0) + (size + _at(data, -16)) * _K0
        front = _quartet(start, _at(data, 8), _at(data, 16), _at(data, 24))
        back = _quartet(_at(data, 16) + _at(data, -32), _at(data, -24), _at(data, -16), _at(data, -8))
        return _mixed(_mixed((front[0] + back[1]) * _K2 + (back[0] + front[1]) * _K0) * _K0 + front[1]) * _K2
    return _hash_of_long(data)


def _hash_of_short(data: bytes) -> int:
    size = len(data)
    if size > 8:
        return _paired(_at(data, 0), _rotated(_at(data, -8) + size, size)) ^ _at(data, -8)
    if size >= 4:
        return _paired(size + 8 * _at(data[:4], 0), _at(data[-4:], 0))
    if size:
        return _mixed((data[0] + 256 * data[size // 2]) * _K2 ^ (size + 4 * data[-1]) * _K3) * _K2
    return _K2


def _hash_of_long(data: bytes) -> int:
    size = len(data)
    y = _at(data, -16) ^ _K1
    v, w = _seeded(data[-64:], size, y), _seeded(data[-32:], size * _K1, _K0)
    z = (_at(data, -56) ^ _K0) + _mixed(v[1]) * _K1
    x, y = _rotated(z + _at(data, 0), 39) * _K1, _rotated(y, 33) * _K1
    for block in (data[start : start + 64] for start in range(0, size - 64, 64)):
        x = _rotated(x + y + v[0] + _at(block, 16), 37) * _K1 ^ w[1]
        y = _rotated(y + v[1] + _at(block, 48), 42) * _K1 ^ v[0]
        z = _rotated(z ^ w[0], 33)
        v, w = _seeded(block, v[1] * _K1, x + w[0]), _seeded(block[32:], z + w[1], y)
        x, z = z, x
    return _paired(_paired(v[0], w[0]) + _mixed(y) * _K1 + z, _paired(v[1], w[1]) + x)


def _quartet(a: int, b: int, c: int, d: int) -> tuple[int, int]:
    return a + b + c + d, _rotated(a + d, 52) + _rotated(a + b + c, 31) + _rotated(a, 37) + _rotated(a + b, 7)


def _seeded(block: bytes, a: int, b: int) -> tuple[int, int]:
    first, last = a + _at(block, 0), _at(block, 24)
    total = first + _at(block, 8) + _at(block, 16)
    return (total + last) & _WORD, (_rotated(b + first + last, 21) + _rotated(total, 44) + first) & _WORD


def _paired(low: int, high: int) -> int:
    return _mixed((high ^ _mixed((low ^ high) * _PAIR)) * _PAIR) * _PAIR & _WORD


def _at(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset:][:8], "little")


def _rotated(word: int, bits: int) -> int:
    return ((word & _WORD) >> bits | word << (64 - bits)) & _WORD


def _mixed(word: int) -> int:
    return (word & _WORD) ^ (word & _WORD) >> 47
