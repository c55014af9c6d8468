"""Regions as users write them: `age >= 65 and (dose < 2 or colour in {red, blue})`."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain, product
from typing import NamedTuple, NoReturn

from boosting.compiler.signature import Features
from boosting.model.naming import feature_named, position_of
from boosting.model.rows import codes_of
from hcpn import LimitError, ModelError
from hcpn.boxes.box import Box, narrow
from hcpn.boxes.spans import ONLY_MISSING, Span, complement, span_of, union
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value
from hcpn.terms.operators import MIRRORED, Op

MAX_LENGTH, MAX_DEPTH, MAX_BOXES = 100_000, 50, 1000

_SIGNS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "∈": "in", "!": "not", "¬": "not", "~": "not"}
_SIGNS |= dict.fromkeys(["&", "&&", "∧", "andalso"], "and") | dict.fromkeys(["|", "||", "∨", "orelse"], "or")
_SIGNS |= {sign: sign for sign in ("<", "<=", ">", ">=", "==", "!=", *"(){}[],", "and", "or", "not", "in", "is")}
_WORD = r"""[^\s<>=!(){}\[\],&|"'`≤≥≠∈¬∧∨~]"""
_ORDERINGS: dict[type, Op] = {ast.Lt: Op.LT, ast.LtE: Op.LE, ast.Gt: Op.GT, ast.GtE: Op.GE}
_NEGATION = re.compile(r"(?:not\b|[!~¬])[\s(]*(.*?)[\s)]*", re.I | re.S)
_EXAMPLE = "write it as in: age >= 65 and (dose < 2 or colour in {red, blue})"


def boxes_of(text: str, features: Features) -> list[Box[int]]:
    """Parse a region to boxes of feature columns whose union it is. A comparison is false of a missing value."""
    if not isinstance(text, str):
        raise ModelError(f"a region is text, not {text!r}: {_EXAMPLE}")
    if len(text) > MAX_LENGTH:
        raise LimitError(f"the region has more than {MAX_LENGTH:,} characters")
    return _Reader(text, features).boxes()


def number_for(word: str, name: str, features: Features) -> float:
    """Return the number that a word spells for a feature, or the code of the category that it names."""
    features.schema.require_labels(name)
    intake = features.intakes.get(name)
    if labels := features.categories.get(name):
        if math.isnan(code := _code(word, labels)):
            others = f"; {labels[-1]} stands for every other" if intake and intake.takes_unseen else ""
            known = abridged(map(repr, labels[:-1] if others else labels))
            raise ModelError(f"{name} has no category {word!r}, only {known}{others}")
        return code
    if math.isnan(number := _spelt(word)) and intake and intake.is_ignored:
        raise ModelError(f"the model drops {name}, so it answers alike for {word!r} and any other: leave that out")
    if math.isnan(number):
        raise ModelError(f"{name} can be compared with a number, not {word!r}; or write: {name} is missing")
    return number


class _Word(NamedTuple):
    text: str
    is_quoted: bool


class _Reader:
    """Replaces each name or value with its number among `_words`, and lets Python's parser find the structure."""

    def __init__(self, text: str, features: Features) -> None:
        self._text, self._features = text, features
        self._words: list[_Word] = []
        self._column = cache(partial(feature_named, features=features.names))

    def boxes(self) -> list[Box[int]]:
        try:
            tree = ast.parse(" ".join(map(self._token, self._pattern().finditer(self._text))), mode="eval")
        except (SyntaxError, RecursionError, MemoryError):  # the last two are how the parser refuses deep nesting
            self._refuse()
        return self._boxes(tree.body, True, 0)

    def _pattern(self) -> re.Pattern[str]:
        """Make the lexer's pattern. A known name needs no quotes, unless it is a sign or a keyword."""
        labels = (str(label) for own in self._features.categories.values() for label in own)
        names, text = {name.strip() for name in (*self._features.names, *labels)} - _SIGNS.keys(), self._text.casefold()
        spaced = (name.strip().casefold().replace("_", " ") for name in self._features.names)
        names |= {name for name in spaced if name.strip() == name and _SIGNS.keys().isdisjoint(name.split())}
        odd = {name for name in names if not re.fullmatch(f"{_WORD}*", name) and name.casefold() in text}
        known = "".join(f"{re.escape(name)}(?!{_WORD})|" for name in sorted(odd, key=len, reverse=True))
        signs = "|".join(re.escape(sign) for sign in sorted(_SIGNS, key=len, reverse=True) if not sign.isalpha())
        return re.compile(rf"""(["'`])(?P<quoted>.*?)\1|(?P<word>{known}{_WORD}+)|{signs}|\S""", re.I | re.S)

    def _token(self, found: re.Match[str]) -> str:
        if found[0].lower() in _SIGNS:
            return _SIGNS[found[0].lower()]
        if found["quoted"] is None and found["word"] is None:
            self._refuse()
        self._words.append(_Word(found["word"] or found["quoted"], found["word"] is None))
        return f"w{len(self._words) - 1}"

    def _boxes(self, node: ast.expr, truth: bool, depth: int) -> list[Box[int]]:
        if depth > MAX_DEPTH:
            raise LimitError(f"the region is nested more than {MAX_DEPTH} deep")
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self._boxes(operand, not truth, depth + 1)
            case ast.BoolOp(op, values):
                parts = [self._boxes(each, truth, depth + 1) for each in values]
                is_conjunction = isinstance(op, ast.And)
            case ast.Compare(left, ops, rights):
                bounds = map(self._bound, [left, *rights], ops, rights)
                parts, is_conjunction = [[{c: span if truth else complement(span)}] for c, span in bounds], True
            case _:
                self._refuse()
        return _all(sorted(parts, key=len)) if is_conjunction == truth else _either(list(chain(*parts)))

    def _bound(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> tuple[int, Span]:
        names, ordering = self._features.names, _ORDERINGS.get(type(op))
        if self._is_mirrored(left, right):
            left, right, ordering = right, left, ordering and MIRRORED[ordering]
        column = self._feature(left)
        if isinstance(op, ast.Is | ast.IsNot):
            span = ONLY_MISSING if self._word(right).lower() == "missing" else self._refuse()
        elif ordering and self._features.categories.get(names[column]):
            raise ModelError(f"the categories of {names[column]} have no order: test them with = or in")
        else:
            is_set = isinstance(op, ast.In | ast.NotIn)
            if is_set and (isinstance(right, ast.List | ast.Tuple) and len(right.elts) == 2):
                self._require_categories(column)
            items = right.elts if is_set and isinstance(right, ast.Set | ast.List | ast.Tuple) else [right]
            span = union([((), False), *(span_of(ordering or Op.EQ, self._number(i, column), False) for i in items)])
        return column, complement(span) if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else span

    def _is_mirrored(self, left: ast.expr, right: ast.expr) -> bool:
        """Whether the feature is on the right. Where names are numbers, as a data frame's may be, quotes must tell."""
        if not (self._is_feature(left) and self._is_feature(right)):
            return self._is_feature(right)
        if math.isnan(_spelt(self._word(left))) or math.isnan(_spelt(self._word(right))):
            return not math.isnan(_spelt(self._word(left))) and not self._is_categorical(left)
        if self._is_quoted(left) == self._is_quoted(right):
            raise ModelError(
                f"{self._word(left)} and {self._word(right)} are both features: put the one meant in quotes"
            )
        return self._is_quoted(right)

    def _is_feature(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self._column(self._word(node)) is not None

    def _is_categorical(self, feature: ast.expr) -> bool:
        return bool(self._features.categories.get(self._features.names[self._feature(feature)]))

    def _feature(self, node: ast.expr) -> int:
        word = self._word(node)
        if not self._is_quoted(node) and (rest := _NEGATION.fullmatch(word)) and self._column(rest[1]) is not None:
            raise ModelError(f"{word!r} and {rest[1]!r} are both features: put the one meant in quotes")
        return position_of(word, self._features.names)

    def _require_categories(self, column: int) -> None:
        if not self._features.categories.get(name := self._features.names[column]):
            raise ModelError(f"two numbers in brackets are ambiguous: write a <= {name} <= b, or {name} in {{a, b}}")

    def _number(self, node: ast.expr, column: int) -> float:
        word, name = self._word(node), self._features.names[column]
        number, labels = number_for(word, name, self._features), self._features.categories.get(name)
        if (
            labels
            and "," in word
            and not self._is_quoted(node)
            and all(_code(own, labels) >= 0 for own in word.split(","))
        ):
            raise ModelError(f"{word!r} is one category of {name}, and also several: put each one meant in quotes")
        return number

    def _word(self, node: ast.expr) -> str:
        return self._words[int(node.id[1:])].text if isinstance(node, ast.Name) else self._refuse()

    def _is_quoted(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self._words[int(node.id[1:])].is_quoted

    def _refuse(self) -> NoReturn:
        raise ModelError(f'cannot read the region {self._text[:200]!r}: {_EXAMPLE}; quote a name such as "in"')


def _spelt(word: str) -> float:
    """Return the number that a word spells, or NaN."""
    try:
        return float({"true": "1", "false": "0"}.get(word.lower(), word.replace("−", "-")))
    except ValueError:
        return math.nan


def _code(word: str, labels: Sequence[Value]) -> float:
    """Return a category's code, or NaN. Outer spaces count only where they tell two categories apart."""
    if not math.isnan(code := codes_of([word], labels)[0]):
        return float(code)
    alike = [code for code, own in enumerate(labels) if str(own).strip() == word.strip()]
    return float(alike[0]) if len(alike) == 1 else math.nan


def _all(parts: Sequence[list[Box[int]]]) -> list[Box[int]]:
    """Intersect unions of boxes. It goes by halves, since one by one would go through a long span for each part."""
    if len(parts) == 1:
        return parts[0]
    these, those = _all(parts[: len(parts) // 2]), _all(parts[len(parts) // 2 :])
    _check_count(len(these) * len(those))
    pairs = [(one.copy(), other) for one, other in product(these, those)]
    return [box for box, other in pairs if all(narrow(box, column, span) for column, span in other.items())]


def _either(boxes: list[Box[int]]) -> list[Box[int]]:
    """Unite boxes. Those that test one and the same feature become one box."""
    by_column: dict[int, list[Span]] = {}
    for column, span in (item for box in boxes if len(box) == 1 for item in box.items()):
        by_column.setdefault(column, []).append(span)
    joined = [*({column: union(spans)} for column, spans in by_column.items()), *(box for box in boxes if len(box) > 1)]
    _check_count(len(joined))
    return joined


def _check_count(boxes: int) -> None:
    if boxes > MAX_BOXES:
        raise LimitError(f"the region has more than {MAX_BOXES:,} alternatives: ask about its parts")
