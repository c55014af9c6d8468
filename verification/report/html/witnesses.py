"""The examples of an answer side by side: what the net gives each, and their raw values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from boosting.compiler.signature import Features
from hcpn.support.wording import counted
from verification.regions.answers import Example, Question, RegionAnswer, ScoreRange, SmallestChange
from verification.regions.language import boxes_of
from verification.report.html.markup import MOST_LISTED, folded, table, tag
from verification.report.text import written

_MOST_COLUMNS = 3
#: Of more classes, a table shows only the probabilities and scores of those that it predicts.
_MOST_CLASSES = 5


def witness_tables(answer: RegionAnswer, features: Features) -> Iterator[Element]:
    columns = _columns(answer)
    marked, key = _marked(answer, [own for _, own in columns], features)
    if not (answer.examples or marked):
        return
    # A column that the model drops was not read, so its value is made up. Another version may read it, though.
    dropped = () if answer.question["name"] == "compare" else features.schema.ignored
    names = [name for name in columns[0][1].features if name not in dropped]
    groups = (columns[first : first + _MOST_COLUMNS] for first in range(0, len(columns), _MOST_COLUMNS))
    first, *rest = (tag("div", *_tables(group, answer._question, names, marked)) for group in groups)
    yield first
    if marked:
        yield tag("small", key)
    if rest:
        yield folded(counted(len(columns) - _MOST_COLUMNS, "more input"), *rest)


def _columns(answer: RegionAnswer) -> list[tuple[str, Example]]:
    count = len(answer.examples)
    if answer.origin:
        changes = [] if answer.question["name"] == "reasons" else [("Changed", own) for own in answer.examples]
        rounded = answer.rounded if isinstance(answer, SmallestChange) else None
        if rounded and written(rounded.features) != written(answer.examples[0].features):
            changes.append(("In round numbers", rounded))
        return [("The row", answer.origin), *changes]
    titles = [f"Input {number}" for number in range(1, count + 1)] if count > 1 else ["Input"]
    return list(zip(["Least", "Greatest"] if isinstance(answer, ScoreRange) else titles, answer.examples, strict=False))


def _marked(answer: RegionAnswer, examples: Sequence[Example], features: Features) -> tuple[set[str], str]:
    """Return the features that matter in an answer's examples, and a sentence that says why."""
    asked = answer.question["name"]
    if asked == "reasons":
        return set(answer._figures().get("features", ())), "The marked values settle the decision."
    if len(examples) > 1 and (answer.origin or asked in ("fair", "monotone")):
        differing = {name for name in features.names if len({written(own.features[name]) for own in examples}) > 1}
        return differing, "The marked values differ."
    if not (examples and asked == "never"):
        return set(), ""
    # The search moves a witness as little as it can from the net's own row.
    start = next(map(features.row, features.place.initial), features.schema.default_row())
    columns = {
        n for n, pair in enumerate(zip(start, examples[0].row.tolist(), strict=True)) if len({*map(written, pair)}) > 1
    }
    if where := answer.question.get("where"):
        columns.update(*boxes_of(where, features))
    key = "The marked values are those that the claim limits, or that differ from the net's initial input."
    return {features.names[column] for column in columns}, key


def _tables(
    columns: Sequence[tuple[str, Example]], question: Question, names: Sequence[str], marked: set[str]
) -> Iterator[Element]:
    """Yield a table with the marked features first. Of many features, the others are folded away in a second."""
    titles, examples = ["", *(title for title, _ in columns)], [own for _, own in columns]
    values = {name: [own.features[name] for own in examples] for name in names}
    rows = [_row(name, own, "outcome") for name, own in _outcomes(examples, question)]
    rows += [_row(name, own, "marked") for name, own in values.items() if name in marked]
    others = [_row(name, own) for name, own in values.items() if name not in marked]
    is_folded = len(names) > MOST_LISTED and len(others) > 1
    yield table(titles, rows if is_folded else rows + others, "witness")
    if is_folded:
        yield folded(counted(len(others), "other feature" if marked else "feature"), table(titles, others, "witness"))


def _outcomes(examples: Sequence[Example], question: Question) -> Iterator[tuple[str, list[object]]]:
    """Yield a title and a value for each example: the net's answer, then the probabilities and scores that tell."""
    answers = [own.prediction for own in examples]
    if question.arguments["name"] == "compare":
        yield "Old and new give", answers
        return
    yield "The net gives", answers
    classes = question.classes if all(len(own.probabilities) == len(question.classes) for own in examples) else ()
    for position, label in enumerate(classes):
        if label in answers if len(classes) > _MOST_CLASSES else position or len(classes) > 2:
            yield f"Probability of {label!r}", [own.probabilities[position] for own in examples]
    owners = question.arguments.get("score_classes")
    scores = list(zip(*(own.scores for own in examples), strict=False)) if question.whose_scores is not None else []
    for position, own in enumerate(scores):
        if not owners:
            yield "Score" + f" {position + 1}" * (len(scores) > 1), list(own)
        elif len(scores) <= _MOST_CLASSES or owners[position] in answers:
            yield f"Score for {owners[position]!r}", list(own)


def _row(name: str, values: Iterable[object], kind: str = "") -> Element:
    cells = (tag("td", tag("code", written(own))) for own in values)
    return tag("tr", tag("th", name, scope="row"), *cells, class_=kind)
