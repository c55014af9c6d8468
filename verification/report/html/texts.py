"""The texts of the viewer. Each is stored once, and known by its number."""

from __future__ import annotations

from hcpn import Arc, ColourSet, Multiset, Net, Term
from hcpn.support.wording import visible
from hcpn.terms.colours import Value
from verification.report.html.spelling import LabelledPrinter

MAX_CHARACTERS = 20_000


class Texts:
    """Number 0 is the empty text."""

    def __init__(self, net: Net) -> None:
        self.printer = LabelledPrinter(net)
        self._numbers = {"": 0}
        self._terms: dict[Term | None, int] = {None: 0}
        self._values: dict[tuple[Value, ColourSet], int] = {}

    def of(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers))

    def term(self, term: Term | None) -> int:
        if term is not None and term not in self._terms:
            self._terms[term] = self.of(self.printer.term(term))
        return self._terms[term]

    def arc(self, arc: Arc, colour: ColourSet) -> int:
        if arc.inscription is None or arc.delay is None:
            return self.term(arc.inscription)
        return self.of(self.printer.arc(colour, arc.inscription, arc.delay))

    def value(self, value: Value, colour: ColourSet) -> int:
        if (value, colour) not in self._values:
            self._values[value, colour] = self.of(self.printer.value(value, colour))
        return self._values[value, colour]

    def tokens(self, tokens: Multiset, colour: ColourSet, is_stamped: bool) -> list[tuple[int, ...]]:
        """A multiset as text numbers: a count, its colour, and any stamp. A count may be too large for JavaScript."""
        items = ((self.of(str(count)), token) for token, count in sorted(tokens.items()))
        if is_stamped:
            return [(count, self.value(token, colour), self.of(f"@{stamp}")) for count, (token, stamp) in items]
        return [(count, self.value(token, colour)) for count, token in items]

    def listed(self) -> list[str]:
        return [visible(clipped(text)) for text in self._numbers]


def clipped(text: str) -> str:
    rest = len(text) - MAX_CHARACTERS
    return f"{text[:MAX_CHARACTERS]} … ({rest:,} more characters)" if rest > 0 else text
