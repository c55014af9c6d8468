"""The children of `globbox` as CPN ML. Their structure is what CPN Tools compiles; a `layout` is only shown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hcpn.formats.cpn.reading.appendix import Appendix
from hcpn.formats.cpn.reading.elements import parts_of, text_of, unexpected
from hcpn.formats.cpn.reading.uses import UsedFiles
from hcpn.formats.markup import Element
from hcpn.formats.obstacles import Obstacles, Refusal, Remarks
from hcpn.ml.parser import parse_expression
from hcpn.ml.scope import Scope
from hcpn.ml.syntax import Fault, is_blank, without_comments
from hcpn.net.modules import NORMAL_PRIORITY
from hcpn.support.errors import MlError
from hcpn.support.wording import on_one_line
from hcpn.terms.colours import INT

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_']*")
_WORD = re.compile(r"\w+")
_SIMPLE = {"unit", "bool", "int", "intinf", "real", "time", "string"}
_COMPOUND = {"enum", "index", "product", "record", "list", "union", "alias", "subset"}
_CONSTRUCTORS = ("enum/id", "index/id", "union/unionfield/id", "*/with/id")
_LONGEST_QUOTE = 60


class _Written(NamedTuple):
    element: Element
    #: CPN ML, or why the element has none.
    source: str | Refusal
    #: The name of the used file that it is from, if any.
    file: str | None = None
    #: Whether it is all that the element says.
    is_whole: bool = True


def read_declarations(
    globbox: Element, files: UsedFiles, appendix: Appendix, remarks: Remarks, obstacles: Obstacles, real_time: bool
) -> Scope:
    """The scope of the net's inscriptions. As in CPN Tools, a faulty declaration matters only if it is used."""
    sources = [own for element in _declarations(globbox) for own in _written(element, files, appendix, remarks)]
    scope = Scope(names=appendix.names, real_time=real_time)
    for _, written, *_ in sources:
        if isinstance(written, str):
            scope.foresee(written)
    for element, written, file, is_whole in sources:
        fault = _declare(element, written, file, scope) if isinstance(written, str) else written
        if fault is None:
            if is_whole and not _agrees(element.findtext("layout", "").strip(), str(written)):
                remarks.add(element, _named(str(written)), "its <layout> says something else, but is only for display")
            continue
        text = written if isinstance(written, str) else _outline(element)
        if text is not None and scope.leave_out(text, f"the declaration on line {fault.line} is left out: {fault}"):
            remarks.add(fault.line, str(fault), "it is left out, since nothing uses it")
        else:
            obstacles.add(fault)
    if _moves_normal_priority(scope):
        remarks.add(
            globbox, "the declaration of P_NORMAL", f"a transition with no priority still has {NORMAL_PRIORITY}"
        )
    return scope


def _written(element: Element, files: UsedFiles, appendix: Appendix, remarks: Remarks) -> Iterator[_Written]:
    try:
        if not appendix.take(source := _source(element, remarks), element.sourceline):
            pieces = files.expanded(source, element.sourceline)
            yield from (_Written(element, text, file, text == source) for text, file in pieces if not is_blank(text))
    except Refusal as refusal:
        yield _Written(element, refusal)


def _declare(element: Element, source: str, file: str | None, scope: Scope) -> Refusal | None:
    try:
        scope.declare(source)
    except MlError as error:
        if file:
            return Refusal(element, f"the file {file}, {error}")
        # A text that was generated from a structure is not in the file, so its columns would mislead.
        return Refusal(element, _named(source) + (f", {error}" if element.tag == "ml" else f": {error.reason}"))
    return None


def _outline(element: Element) -> str | None:
    """A text with the names that a malformed declaration might declare. None if it could be any."""
    own = " ".join(child.text or "" for child in element.iterfind("id"))
    if element.tag == "color":
        constructors = " | ".join(name.text or "" for path in _CONSTRUCTORS for name in element.iterfind(path))
        return f"colset {own} = with {constructors}"
    return f"{element.tag!s} {own}" if element.tag in ("var", "msvar", "globref") else None


def _moves_normal_priority(scope: Scope) -> bool:
    try:
        return bool(scope.value("P_NORMAL", INT) != NORMAL_PRIORITY)
    except MlError:
        return True


def _declarations(globbox: Element) -> Iterator[Element]:
    """The declarations in the file's order, with nested blocks flattened."""
    pending = list(reversed(globbox))
    while pending:
        element = pending.pop()
        if element.tag == "block":
            pending += [child for child in reversed(element) if child.tag != "id"]
        else:
            yield element


def _named(source: str) -> str:
    line = on_one_line(source)
    return f"the declaration '{line[:_LONGEST_QUOTE]}{'...' * (len(line) > _LONGEST_QUOTE)}'"


def _agrees(layout: str, source: str) -> bool:
    try:
        return layout in ("", source) or _words(layout) == _words(source)
    except Fault:
        return False


def _words(source: str) -> list[str]:
    """The sorted words of a declaration, without `colset`, for which early versions wrote `color`."""
    return sorted(word for word in _WORD.findall(without_comments(source)) if word not in ("color", "colset"))


def _source(element: Element, remarks: Remarks) -> str:
    match element.tag:
        case "ml":
            parts_of(element, {"layout"})
            return "".join([element.text or "", *(layout.tail or "" for layout in element)]).strip()
        case "color":
            return _colour_set(element)
        case "var":
            # CPN IDE marks any declaration as timed whose text holds that word.
            parts_of(element, {"type", "id", "layout", "timed"}, repeatable="id")
            return f"var {', '.join(_identifiers(element))} : {_identifier(_required(element, 'type'))};"
        case "globref":
            parts_of(element, {"id", "ml", "layout", "timed"})
            return f"globref {_identifier(element)} = {_expression(_required(element, 'ml'))};"
        case "errordecl":
            if unfinished := on_one_line(element.text or ""):
                remarks.add(element, _named(unfinished), "CPN Tools could not read it, so it is passed over")
            return ""
        case "channel" | "invariant" | "layout":  # a transition that uses a channel is refused
            return ""
        case "use":
            parts_of(element, {"ml", "layout"})
            return f"use {_expression(_required(element, 'ml'))};"
    raise unexpected(element)


def _colour_set(element: Element) -> str:
    parts = parts_of(element, {"id", "timed", "declare", "layout", *_SIMPLE, *_COMPOUND})
    name, forms = _identifier(element), [part for tag, part in parts.items() if tag in _SIMPLE | _COMPOUND]
    if len(forms) != 1:
        raise Refusal(element, f"the colour set {name} needs one definition, such as <int>, and has {len(forms)}")
    definition = _simple(forms[0]) if forms[0].tag in _SIMPLE else _compound(forms[0])
    declared = f" declare {', '.join(_identifiers(parts['declare']))}" if "declare" in parts else ""
    return f"colset {name} = {definition}{' timed' * ('timed' in parts)}{declared};"


def _simple(form: Element) -> str:
    keyword, clause = str(form.tag), parts_of(form, {"with"}).get("with")
    if clause is None:
        return keyword
    if keyword in ("unit", "bool"):
        parts_of(clause, {"id"}, repeatable="id")
        names = ", ".join(_identifiers(clause))
        return f"unit with {names}" if keyword == "unit" else f"bool with ({names})"
    lengths = parts_of(clause, {"ml", "and"}, repeatable="ml").get("and")
    return f"{keyword} with {_range(clause)}" + ("" if lengths is None else f" and {_range(lengths)}")


def _compound(form: Element) -> str:
    match form.tag:
        case "enum":
            parts_of(form, {"id"}, repeatable="id")
            return "with " + " | ".join(_identifiers(form))
        case "product":
            parts_of(form, {"id"}, repeatable="id")
            return "product " + " * ".join(_identifiers(form))
        case "record":
            parts_of(form, {"recordfield"}, repeatable="recordfield")
            return "record " + " * ".join(" : ".join(_identifiers(field, count=2)) for field in form)
        case "union":
            parts_of(form, {"unionfield"}, repeatable="unionfield")
            return "union " + " + ".join(map(_variant, form))
        case "index":
            parts_of(form, {"id", "ml"}, repeatable="ml")
            return f"index {_identifier(form)} with {_range(form)}"
        case "list":
            # CPN IDE leaves out the <with> round the bounds.
            parts = parts_of(form, {"id", "with", "ml"}, repeatable="ml")
            is_bounded = "with" in parts or "ml" in parts
            return f"list {_identifier(form)}" + (f" with {_range(parts.get('with', form))}" if is_bounded else "")
        case "subset":
            keyword = "by" if form.find("with") is None else "with"
            parts_of(form, {"id", keyword})
            parts_of(rule := _required(form, keyword), {"ml"})
            return f"subset {_identifier(form)} {keyword} {_expression(_required(rule, 'ml'))}"
    parts_of(form, {"id"})
    return _identifier(form)


def _variant(field: Element) -> str:
    payload = parts_of(field, {"id", "type"}).get("type")
    return _identifier(field) + ("" if payload is None else f" : {_identifier(payload)}")


def _range(owner: Element) -> str:
    bounds = owner.findall("ml")
    if len(bounds) != 2:
        raise Refusal(owner, f"<{owner.tag!s}> needs two bounds, and has {len(bounds)}")
    return " .. ".join(map(_expression, bounds))


def _expression(element: Element) -> str:
    """An expression in brackets. It is parsed alone first, so that it cannot close them and inject other code."""
    source = text_of(element)
    try:
        parse_expression(source)
    except Fault as fault:
        raise Refusal(element, f"{source[:_LONGEST_QUOTE]!r} in a declaration is no expression: {fault}") from None
    return f"( {source} )"


def _identifier(owner: Element) -> str:
    return _identifiers(owner, count=1)[0]


def _identifiers(owner: Element, count: int | None = None) -> list[str]:
    names = [text_of(child) for child in owner.iterfind("id")]
    if not names or count not in (None, len(names)):
        raise Refusal(owner, f"<{owner.tag!s}> needs {count or 'at least 1'} <id>, and has {len(names)}")
    for name in names:
        if not _IDENTIFIER.fullmatch(name):
            raise Refusal(owner, f"{name[:_LONGEST_QUOTE]!r} in <{owner.tag!s}> is not an identifier")
    return names


def _required(owner: Element, tag: str) -> Element:
    child = owner.find(tag)
    if child is None:
        raise Refusal(owner, f"<{owner.tag!s}> needs a <{tag}>")
    return child
