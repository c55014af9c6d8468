"""How a cell spells a number, a truth value or nothing. The patterns suit both `re` and pyarrow's RE2."""

from __future__ import annotations

import re

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", "?", "\\n"})
TRUTH = {"false": False, "true": True}

#: What may stand between thousands, for each decimal mark.
GROUP_MARKS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. '\u2019\u00a0\u202f]"}

#: 1,234 and 1.234 are each a fraction in one half of the world, and over a thousand in the other.
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def number_pattern(decimal: str) -> str:
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({GROUP_MARKS[decimal]}[0-9]{{3}})+)"
    return f"(?i)^[+-]?(({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"


_NUMBERS = [re.compile(number_pattern(decimal)) for decimal in GROUP_MARKS]


def is_number(cell: str) -> bool:
    return any(number.match(cell) for number in _NUMBERS)


def is_value(cell: str) -> bool:
    """Whether a cell holds something that a feature can, rather than a name or nothing."""
    return bool(cell) and (cell.lower() in MISSING or cell.lower() in TRUTH or is_number(cell))
