"""CPN Tools lets nodes and pages share a name or have none. In a net each has its own."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence


def on_one_line(caption: str) -> str:
    return " ".join(caption.split())


def distinct(names: Sequence[str]) -> list[str]:
    """The first of a name keeps it, and the others are numbered.

    >>> distinct(["send", "send", "send (2)"])
    ['send', 'send (3)', 'send (2)']
    """
    written = set(names)
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    given: dict[str, None] = {}
    for name in names:
        if name in given:
            numbered = (f"{name} ({number})" for number in numbers[name])
            given[next(candidate for candidate in numbered if candidate not in written)] = None
        else:
            given[name] = None
    return list(given)
