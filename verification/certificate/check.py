"""Check the certificate of a Petri net:  python -I -S check.py net.pnml certificate.json

Every fact is read from the net's file. The certificate only says where to look, so a false one can cause nothing worse
than a rejection. The page "Certificates" of hcpn's manual proves that the facts marked F1 to F4 imply the properties.
"""

import hashlib
import json
import math
import re
import sys
from array import array
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product
from operator import add, mul, neg, sub
from typing import Any, BinaryIO, NamedTuple, NoReturn
from xml.etree.ElementTree import Element, iterparse
from xml.parsers import expat


def reject(reason: str) -> NoReturn:
    raise ValueError(reason)


def require(fact: object, reason: str) -> None:
    if not fact:
        reject(reason)


# 1. Sets of inputs. The doubles are numbered in their order, and the missing value comes after the last.
def rank(real: float) -> int:
    bits = int.from_bytes(array("d", [abs(real)]), sys.byteorder)
    return -bits if real < 0 else bits


FIRST, MISSING = rank(-math.inf), rank(math.inf) + 1
Ranges = list[tuple[int, int]]  # each from its first number to just before its second


class Axis:  # a feature or a counter. One that may be missing has two tags: for a number, and for none.
    def __init__(self, *tags: str) -> None:
        self.tags, self.end = tags, MISSING + 1 if tags else MISSING

    def outside(self, ranges: Ranges) -> Ranges:
        gaps, start = [], FIRST
        for low, high in [*sorted(ranges), (self.end, self.end)]:
            if start < min(low, self.end):
                gaps.append((start, min(low, self.end)))
            start = max(start, low, high)
        return gaps


class Test(NamedTuple):
    box: dict[Axis, Ranges]  # it is true where each of these axes lies in its ranges, which are disjoint
    needs: frozenset[Axis] = frozenset()  # it may be an error where one of these is missing

    def and_also(self, *others: "Test") -> "Test":
        """A test is evaluated only where those before it are true, so it may need what they show to be present."""
        excluded, needs, present = dict[Axis, Ranges](), set[Axis](), set[Axis]()
        for test in (self, *others):
            needs |= test.needs - present
            for axis, ranges in test.box.items():
                excluded.setdefault(axis, []).extend(axis.outside(ranges))
                if all(high <= MISSING for _, high in ranges):
                    present.add(axis)
        return Test({axis: axis.outside(ranges) for axis, ranges in excluded.items()}, frozenset(needs))

    def negated(self) -> "Test":
        require(len(self.box) == 1, "a negation or a disjunction speaks of several features")
        return Test({axis: axis.outside(ranges) for axis, ranges in self.box.items()}, self.needs)

    def or_else(self, *others: "Test") -> "Test":
        return self.negated().and_also(*map(Test.negated, others)).negated()

    def share(self) -> Fraction:  # of all points, exactly
        sizes = (sum(high - low for low, high in ranges) for ranges in self.box.values())
        return Fraction(math.prod(sizes), math.prod(axis.end - FIRST for axis in self.box))


# 2. Terms, on all inputs at once. A value is a dict of features (the input), an Axis (a feature that may be missing),
# a Number, a Test, Bounds, a list of values (a tuple), the name of a constant, or None (a label, or a test of a score).
class Number(NamedTuple):
    axis: Axis  # the number on this axis. It is an error to take it from a missing value.


class Bounds(NamedTuple):  # some number from low to high. Both are NaN if the number may be.
    low: Any
    high: Any


# Each is monotonic on either side of zero, rounding included, and gives NaN only if it does so at an end or at zero.
BINARY: dict[str, Any] = {"+": add, "addition": add, "-": sub, "*": mul, "max": max, "min": min}
BINARY["/"] = lambda dividend, divisor: dividend / divisor if divisor else math.nan
UNARY: dict[str, Any] = {"negate": neg, "abs": abs, "to_single": lambda real: array("f", [real])[0]}
COUNTER = Number(Axis())


def spanning(numbers: list[float]) -> Bounds:
    return Bounds(math.nan, math.nan) if any(own != own for own in numbers) else Bounds(min(numbers), max(numbers))


def defined(value: Any) -> Any:
    may_fail = value.needs if isinstance(value, Test) else isinstance(value, Number) and value.axis.tags
    return reject("a number may be taken from a missing value") if may_fail else value


def either(one: Any, other: Any) -> Any:
    if isinstance(one, list) and isinstance(other, list):
        return [either(*pair) for pair in zip(one, other, strict=True)]
    if isinstance(one, Bounds) and isinstance(other, Bounds):
        return spanning([*one, *other])
    return None if isinstance(one, str | None) and isinstance(other, str | None) else reject("the branches differ")


def compare(name: str, left: Any, right: Any) -> Test | None:
    match left, right:
        case Bounds(), Bounds():
            return None
        case Bounds() | str(), Number() | Axis():
            return compare(name.translate(str.maketrans("<>", "><")), right, left)
        case Number(axis), Bounds(low, high) if low == high:
            at = rank(low)
            ranges = {"<": (FIRST, at), "<=": (FIRST, at + 1), ">": (at + 1, MISSING), ">=": (at, MISSING)}
            return Test({axis: [ranges.get(name, (at, at + 1))]}, frozenset([axis] if axis.tags else []))
        case Axis() as axis, str(tag) if name == "equality" and tag == axis.tags[1]:
            return Test({axis: [(MISSING, MISSING + 1)]})
    reject("a feature is compared with something other than a constant")


def apply(name: str, values: list[Any], sort: Any = None) -> Any:
    """An operator's value. The `sort` that it declares for its first operand says which field a name means."""
    word, _, subject = name.partition(" ")
    match word if word in ("field", "variant", "is_variant", "payload") else name, values:
        case _, [Bounds()] | [Bounds(), Bounds()] if function := (BINARY if values[1:] else UNARY).get(name):
            points = product(*([low, 0.0, high] if low < 0 < high else [low, high] for low, high in values))
            return spanning([math.nan if any(map(math.isnan, point)) else function(*point) for point in points])
        case "exp" | "builtin Math.ln", [Bounds(low, high)]:  # C libraries differ, so only the sign of exp is used
            return Bounds(0.0, math.inf) if name == "exp" and low <= high else Bounds(math.nan, math.nan)
        case "<" | "<=" | ">" | ">=" | "equality", [left, right]:
            return compare(name, left, right)
        case "variant", [] | [Bounds()]:
            return None if values else subject
        case "and" | "or" | "not", [_, *_] if all(isinstance(value, str | None) for value in values):
            return None
        case ("and" | "or", [_, *_]) | ("not", [_]) if all(isinstance(value, Test) for value in values):
            return {"and": Test.and_also, "or": Test.or_else, "not": Test.negated}[name](*values)
        case "if", [Test() as test, Test() | "true" | "false", Test() | "true" | "false"]:
            constants = {"false": (never := test.and_also(test.negated())), "true": never.negated()}
            one, other = (constants[branch] if isinstance(branch, str) else branch for branch in values[1:])
            return test.and_also(one).or_else(test.negated().and_also(other))
        case "if", [Test() | None as test, one, other]:
            defined(test)
            return either(one, other)
        case "tuple", [first, *others] if not any(isinstance(value, list) for value in values):
            return list(map(defined, values)) if others else first
        case "field", [dict(features)] if features is sort and subject in features:
            return features[subject]
        case "field", [list(components)] if isinstance(sort, list) and re.fullmatch("[1-9][0-9]*", subject):
            return components[int(subject) - 1]
        case "is_variant", [Axis() as axis] if subject in axis.tags:
            return Test({axis: [(FIRST, MISSING) if subject == axis.tags[0] else (MISSING, MISSING + 1)]})
        case "payload", [Axis() as axis] if subject == axis.tags[0]:
            return Number(axis)
    reject(f"{name!r} is not understood on these operands")


def is_colour(value: Any, colour: Any) -> bool:
    """A colour set is a name such as "real", a range, a list for a product, a union's tags, or a dict of features."""
    match value, colour:
        case (Bounds(float(low), high), "real") | (Bounds(int(low), high), "integer"):
            return bool(low <= high)
        case Bounds(int(low), high), range():
            return bool(colour.start <= low <= high < colour.stop)
        case list(), list():
            return len(value) == len(colour) and all(map(is_colour, value, colour))
        case str() | None, "bool" | "string":
            return True
    return isinstance(value, dict) and value is colour


def feature(sort: Any) -> Number | Axis | None:
    return Number(Axis()) if sort == "real" else Axis(*sort) if isinstance(sort, tuple) else None


def moved(test: Test, value: Any) -> Test | None:  # a test of one axis, on another of the same kind or on a score
    ((axis, ranges),), other = test.box.items(), defined(value).axis if isinstance(value, Number) else value
    require(getattr(other, "tags", ()) == axis.tags and isinstance(other, Axis | Bounds), "a set is of another sort")
    return Test({other: ranges}) if isinstance(other, Axis) else None


# 3. The file. An element goes by its tag and the names of its attributes, so that it can have no others.
NAMESPACE = "{http://www.pnml.org/version-2009/grammar/pnml}"
FIXED = {"type": "http://www.pnml.org/version-2009/grammar/highlevelnet", "tool": "hcpn", "version": "1"}
CONTAINERS = ROOT, NET, PAGE = "pnml", "net id type", "page id"
NODES = PLACE, REFERENCE, TRANSITION, ARC = "place id", "referencePlace id ref", "transition id", "arc id source target"
DETAILS, END = "toolspecific tool version", "(an end tag)"  # no element can have a tag in brackets
EXTRAS, NEVER_IN_LABELS = ("name", "graphics", DETAILS), {tag.split()[0] for tag in CONTAINERS + NODES}
MARKS = {"module name", "named name", "instance module", "port kind", "port kind position", "fusion name", "double"}
REAL = re.compile(r"~?[0-9]+(\.[0-9]+)?(E~?[0-9]+)?|Real\.(pos|neg)Inf")


def parts(node: Element, *tags: str) -> dict[str, Any]:
    found = {child.tag: child for child in node}
    require(len(found) == len(node) and found.keys() <= set(tags), f"a part of {node.tag!r} is not understood")
    return found


def only(node: Element, tag: str) -> Element:
    return node[0] if node.tag == tag and len(node) == 1 else reject(f"{node.tag!r} is not understood here")


def labels(node: Element, *tags: str) -> dict[str, Any]:
    """The name, the marks and these labels' terms. A priority, an inhibitor arc or a reset arc would be a mark."""
    found = parts(node, *EXTRAS, *tags)
    require(all(own.tag in MARKS and not len(own) for own in found.get(DETAILS, [])), "a detail is not understood")
    terms = {tag: only(parts(found[tag], "text", "structure")["structure"], "structure") for tag in found.keys() & tags}
    marks = [mark.get("kind", mark.tag.split()[0]) for mark in found.get(DETAILS, [])]
    return {**terms, "name": node.findtext("name/text", ""), "marks": marks}


def token(multiset: Element) -> Element:
    require(multiset.tag == "numberof" and len(multiset) == 2, "a label has other than one token")
    count, term = (only(operand, "subterm") for operand in multiset)
    is_one = count.get("value") == "1" and only(count, "numberconstant value").tag in ("natural", "positive")
    return term if is_one else reject("a label has other than one token")


class Reader:  # reads one node at a time, keeps the declarations, and evaluates terms by them
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.digest, self.position, self.in_rule = file, hashlib.sha256(), "the start", False
        self.declared, self.reals = dict[Any, Any](), dict[str, str]()  # the reals are those of one page or function
        self.steps_left = 0  # each byte allows `evaluate` one more step, which keeps the time linear
        self.stream, self.next, self.last_numbers = self.nodes(), Element(""), dict[str, int]()
        self.second_parser = expat.ParserCreate()  # since `iterparse` does not report a DOCTYPE, which can add content
        self.second_parser.StartDoctypeDeclHandler = lambda *_: reject("the file has a DOCTYPE")
        self.second_parser.XmlDeclHandler = lambda _, code, __: require(code in (None, "UTF-8", "utf-8"), "not UTF-8")

    def read(self, size: int = -1) -> bytes:
        self.digest.update(chunk := self.file.read(size))
        self.second_parser.Parse(chunk)
        self.steps_left += len(chunk)
        return chunk

    def identify(self, node: Element, is_in_label: bool) -> None:
        require(node.tag.startswith(NAMESPACE), "an element is not of PNML")
        node.tag = node.tag.removeprefix(NAMESPACE)
        require(not (is_in_label and node.tag in NEVER_IN_LABELS), "a node is inside a label")
        for name, value in sorted(node.items()):
            node.tag += " " + name
            require(FIXED.get(name, value) == value, "the net's type, a tool or its version is not known")
            if name == "id":  # rising numbers show that ids differ, without a record of them all
                number = int("0" + value.removeprefix(stem := value.rstrip("0123456789")))
                require(number > self.last_numbers.get(stem, -1), "an id is repeated or out of order")
                self.last_numbers[stem] = number
            elif name == "declaration" and value in self.reals:
                node.set("literal", self.reals[value])

    def nodes(self) -> Iterator[Element]:
        """The start of each container, its children but for declarations, and its end. None of them is kept."""
        path = [Element(ROOT)]
        for event, node in iterparse(self, ("start", "end")):
            if event == "start":
                self.identify(node, is_in_label=path[-1].tag not in CONTAINERS)
                if node.tag in CONTAINERS:
                    self.reals.clear()
                    yield Element(node.tag)
                path.append(node)
                continue
            path.pop()
            if path[-1].tag in CONTAINERS:
                del path[-1][:1]
                if node.tag == "declaration":
                    self.declare(parts(node, "text", "structure", DETAILS))
                else:
                    yield Element(END) if node.tag in CONTAINERS else node

    def expect(self, tag: str) -> Element:
        require(self.next.tag == tag, f"{self.next.tag!r} stands where {tag!r} belongs")
        node, self.next = self.next, next(self.stream, Element("(nothing)"))
        return node

    def take(self, *tags: str) -> Iterator[Element]:
        while self.next.tag in tags:
            yield self.expect(self.next.tag)

    def declare(self, label: dict[str, Any]) -> None:
        """A declaration that is not understood has no effect by itself, and is rejected where it is used."""
        for node in parts(label["structure"], "declarations")["declarations"]:
            key, name, details = node.attrib["id"], node.attrib["name"], list(label.get(DETAILS, []))
            with suppress(ValueError):
                match node.tag.removesuffix(" id name"), [own.tag for own in node], [own.tag for own in details]:
                    case "arbitraryoperator", ["output"], [] if self.sort(only(node[0], "output")) == "real":
                        self.reals[key] = name
                    case "arbitraryoperator", [*_, "output"], []:
                        self.declared["operator", key] = name, self.sort(node[0][0])
                    case "namedoperator", ["parameter", "def"], []:
                        self.declared["operator", key] = self.function(node[0], only(node[1], "def"))
                        self.reals.clear()
                    case "variabledecl" | "namedsort" as kind, [_], []:
                        self.declared["sort" if kind == "namedsort" else "variable", key] = self.sort(node[0])
                    case "arbitrarysort", [], [] if name == "real":
                        self.declared["sort", key] = "real"
                    case "arbitrarysort", [], ["union"]:
                        missing, number = sorted(details[0], key=len)
                        require(missing.tag == "variant name" and not len(missing), "no tag is bare")
                        if self.sort(only(number, "variant name")) == "real" and number.attrib != missing.attrib:
                            self.declared["sort", key] = (number.attrib["name"], missing.attrib["name"])
                    case "namedsort", ["productsort"], ["record"]:
                        names = dict.fromkeys(own.attrib["name"] for own in details[0] if own.tag == "field name")
                        require(len(names) == len(details[0]), "the fields are not all different")
                        self.declared["sort", key] = dict(zip(names, map(feature, self.sort(node[0])), strict=True))

    def find(self, kind: str, key: str | None) -> Any:
        return self.declared.get((kind, key)) or reject(f"the {kind} {key!r} is not understood")

    def sort(self, node: Element) -> Any:
        match node.tag, len(node):
            case "usersort declaration", 0:
                return self.find("sort", node.get("declaration"))
            case "bool" | "integer" | "string", 0:
                return node.tag
            case "finiteintrange end start", 0:
                return range(int(node.attrib["start"]), int(node.attrib["end"]) + 1)
        return list(map(self.sort, node)) if node.tag == "productsort" else reject(f"{node.tag!r} is not understood")

    def function(self, parameters: Element, body: Element) -> Callable[..., Any]:
        """A tree or a set is evaluated at once, so that its body is neither kept nor evaluated again."""
        keys = [parameter.get("id") for parameter in parameters]
        with suppress(ValueError):
            (sort,) = (self.sort(only(parameter, "variabledecl id name")) for parameter in parameters)
            value = defined(self.evaluate(body, {keys[0]: sort if isinstance(sort, dict) else feature(sort)}))
            if isinstance(sort, dict):
                return lambda given: value if given is sort else reject("a tree is not given the input")
            if isinstance(value, Test):
                return lambda given: moved(value, given)
        return lambda *values: self.evaluate(body, dict(zip(keys, map(defined, values), strict=True)))

    def evaluate(self, node: Element, scope: dict[Any, Any]) -> Any:
        """Every operand is evaluated, even one that a run would skip, so no error can hide in a branch."""
        self.steps_left -= 1
        require(self.steps_left >= 0, "functions call each other too often")
        match node.tag, len(node):
            case "variable refvariable", 0 if node.get("refvariable") in scope:
                return scope[node.get("refvariable")]
            case "numberconstant value", 1 if node[0].tag == "integer":
                return Bounds(int(node.attrib["value"]), int(node.attrib["value"]))
            case ("booleanconstant value", 0) | ("stringconstant", 1):
                return node.get("value")
            case "useroperator declaration", 0 if REAL.fullmatch(literal := node.get("literal", "")):
                real = float(literal.replace("Real.pos", "").replace("Real.neg", "-").replace("~", "-"))
                return Bounds(real, real)
            case "useroperator declaration" | "and" | "or" | "not" | "equality" | "addition" | "tuple", _:
                meaning = self.find("operator", node.get("declaration")) if node.attrib else (node.tag, None)
                values = [self.evaluate(only(operand, "subterm"), scope) for operand in node]
                value = meaning(*values) if callable(meaning) else apply(meaning[0], values, meaning[1])
                return reject("a rule tests a score") if self.in_rule and None in (*values, value) else value
        reject(f"the term {node.tag!r} is not understood here")


# 4. The net. A place goes by its id. A transition is its `labels`, and its "inputs" and "outputs" by place.
def check_partition(guards: dict[str, Test], whole: Test, tree: list[Any], features: dict[str, Any]) -> None:
    """F3: the guards cover the whole, and together are no larger. So one holds at each point, and none outside."""
    cells = [whole]
    for node in tree:
        cell = cells.pop()
        if isinstance(node, str):
            require(cell.and_also(guards[node]).share() == cell.share(), f"{node!r} does not hold on all of its cell")
        else:
            name, intervals, has_missing = node
            axis = features[name].axis if isinstance(features[name], Number) else features[name]
            ranges = [(rank(float(low)), rank(float(high)) + 1) for low, high in intervals]
            others = Test({axis: axis.outside([*ranges, (MISSING, MISSING + 1)] if has_missing else ranges)})
            cells += [cell.and_also(others), cell.and_also(others.negated())]
    require(not cells, "the split tree is not complete")
    require(sum(map(Test.share, guards.values())) == whole.share(), "guards overlap, or hold at another count")


class Checker(Reader):
    def check_net(self, hints: dict[str, Any]) -> tuple[str, str]:
        require(hints["format_version"] == 1, "the certificate's format is not known")
        self.next, self.colours, self.tokens = next(self.stream), dict[str, Any](), dict[str, list[Any]]()
        self.open(ROOT)
        self.open(NET)
        names = [hints["input"], hints["output"], *(channel["result"] for channel in hints["channels"])]
        top, marks, (source, output, *results) = self.page(ChainMap(), names)
        require(marks["in"] | marks["io"] | marks["fusion"] <= {source} and marks["out"] <= {output}, "other ports")
        require(isinstance(self.colours[source], dict) and results, "the input is no record, or no channel reads it")
        require(not any(self.tokens[place] for place in [output, *results]), "a result or the output is marked")
        (decision,), channels = self.transitions(top), zip(results, hints["channels"], strict=True)
        self.occur(decision, {result: self.channel(top, source, result, own) for result, own in channels}, [output])
        require("condition" not in decision, "the decision has a guard")
        for tag in (END, END, END, "(nothing)"):
            self.expect(tag)
        return source, output

    def channel(self, top: ChainMap[str, str], source: str, result: str, hints: dict[str, Any]) -> Any:
        """Read a channel and its stages, and return the bounds of its result."""
        places, marks, (accumulator, counter) = self.page(top, [hints["accumulator"], hints["counter"]])
        require(marks["fusion"] <= {source} and marks["out"] <= {result}, "other ports")
        (closer,), (score,), (count,) = self.transitions(places), self.tokens[accumulator], self.tokens[counter]
        require(is_colour([score, count], [self.colours[accumulator], self.colours[counter]]), "a token has no colour")
        require(count == Bounds(1, 1) and hints["stages"], "the counter does not start at 1, or there is no stage")
        for tree in hints["stages"]:
            members, marks, _ = self.page(places, [])
            require(marks["fusion"] <= {source}, "other ports")
            tokens, guards = {source: self.colours[source], accumulator: score, counter: count}, dict[str, Test]()
            for rule in self.transitions(members):
                _, total, following = self.occur(rule, tokens, list(tokens))
                require(following == Bounds(count.low + 1, count.low + 1), "it does not add 1 to the counter")
                require(rule["name"] not in guards, "two rules share a name")
                score = either(score, total) if guards else total  # the first rule's total starts the next bounds
                guards[rule["name"]] = self.guard(rule, counter, source)
            check_partition(guards, apply("equality", [COUNTER, count]), json.loads(tree), self.colours[source])
            count = following
            self.expect(END)
        (answer,) = self.occur(closer, {accumulator: score, counter: count}, [result])
        check_partition({"it": self.guard(closer, counter)}, apply("equality", [COUNTER, count]), ["it"], {})
        self.expect(END)
        return answer

    def open(self, tag: str) -> None:
        (container := self.expect(tag)).extend(list(self.take(*EXTRAS)))
        self.position = f"the start of {labels(container)['name']!a}"

    def page(self, above: ChainMap[str, str], names: list[str]) -> tuple[ChainMap[str, str], Any, list[str]]:
        """F1: its own places have just these names. Return each id's place, each mark's places, and the own ones."""
        self.open(PAGE)
        places, marks, own = above.new_child(), defaultdict(set), []
        for node in self.take(PLACE, REFERENCE):
            key, is_own = node.attrib["id"], node.tag == PLACE
            found = labels(node, "type", "hlinitialMarking") if is_own else labels(node)
            places[key] = key if is_own else above[node.attrib["ref"]]
            for mark in found["marks"]:
                marks[mark].add(places[key])
            if is_own:
                own.append((found["name"], key))
                self.colours[key], marking = self.sort(found["type"]), found.get("hlinitialMarking")
                self.tokens[key] = [] if marking is None else [self.evaluate(token(marking), {})]
        require(sorted(names) == sorted(dict(own)) and len(names) == len(own), "the page has other places")
        return places, marks, list(map(dict(own).__getitem__, names))

    def transitions(self, places: ChainMap[str, str]) -> Iterator[dict[str, Any]]:
        for node in self.take(TRANSITION):
            transition: dict[str, Any] = {**labels(node, "condition"), "inputs": {}, "outputs": {}} | node.attrib
            for arc in self.take(ARC):
                ends = {arc.get("target"): ("inputs", "source"), arc.get("source"): ("outputs", "target")}
                side, other_end = ends.get(node.get("id")) or reject("an arc does not follow its transition")
                place = places.maps[0][arc.attrib[other_end]]
                require(place not in transition[side], "two arcs have the same ends")
                transition[side][place] = token(labels(arc, "hlinscription")["hlinscription"])
            yield transition

    def occur(self, transition: dict[str, Any], tokens: Mapping[str, Any], targets: list[str]) -> list[Any]:
        """F2 and F4: it can take just these tokens, and gives a colour to just these places. Return what it gives."""
        self.position = f"the transition {transition['id']!a}, named {transition['name']!a}"
        self.in_rule = any(isinstance(value, dict) for value in tokens.values())  # only a rule has the input
        inputs, outputs, scope = transition["inputs"], transition["outputs"], dict[str, Any]()
        require(inputs.keys() == tokens.keys() and outputs.keys() == set(targets), "it has other arcs")
        for place, pattern in inputs.items():
            self.bind(pattern, tokens[place], scope)
        given = [self.evaluate(outputs[place], scope) for place in targets]
        require(is_colour(given, [self.colours[own] for own in targets]), "it may give NaN, or leave a colour set")
        return given

    def bind(self, pattern: Element, value: Any, scope: dict[Any, Any]) -> None:
        if pattern.tag == "variable refvariable":
            matches = (key := pattern.get("refvariable")) not in scope and is_colour(value, self.find("variable", key))
            scope[key] = value if matches else reject("an input arc may not match")
        elif pattern.tag == "tuple" and isinstance(value, list):
            for operand, component in zip(pattern, value, strict=True):
                self.bind(only(operand, "subterm"), component, scope)
        else:
            require(self.evaluate(pattern, {}) == value == Bounds(value[0], value[0]), "an input arc may not match")

    def guard(self, transition: dict[str, Any], counter: str, *source: str) -> Test:
        values = {counter: COUNTER} | {place: self.colours[place] for place in source}
        scope = {transition["inputs"][place].get("refvariable"): value for place, value in values.items()}
        guard = defined(self.evaluate(transition["condition"], scope))
        return guard if isinstance(guard, Test) else reject("its guard is no test of the counter and the input")


def main(net: str, certificate: str) -> None:
    checker = None
    try:
        with open(certificate, "rb") as hinted, open(net, "rb") as file:  # a tree stays text until it is needed
            hints = json.load(hinted, object_hook=lambda own: json.dumps(own["tree"]) if "tree" in own else own)
            source, output = (checker := Checker(file)).check_net(hints)
    except Exception as error:  # whatever goes wrong, nothing is established
        sys.exit(f"REJECTED near {checker.position if checker else 'the start'}: {error!a}")
    print(f"ACCEPTED: the net in the file with the SHA-256 {checker.digest.hexdigest()},")
    print(f"whose input is {hints['input']!a} (id {source!a}) and whose output is {hints['output']!a} (id {output!a}),")
    print("has these properties for every input and every order of steps: rules_exclusive, rules_exhaustive,")
    print("one_rule_per_stage, stage_order, input_unchanged, safe, terminates and deterministic.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit("usage: python -I -S check.py net.pnml certificate.json")
