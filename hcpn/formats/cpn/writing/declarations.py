"""Declarations as the children of `globbox`. CPN Tools compiles the structure and shows the `layout`."""

from __future__ import annotations

from hcpn.formats.markup import Element, element
from hcpn.ml.cpn_tools import CpnToolsPrinter
from hcpn.net.declarations import Declaration
from hcpn.support.errors import FormatError
from hcpn.terms import colours
from hcpn.terms.colours import ColourSet
from hcpn.terms.functions import Function, Subset
from hcpn.terms.references import Reference
from hcpn.terms.term import Variable
from hcpn.terms.world import PYTHON


def declaration_element(declared: Declaration, printer: CpnToolsPrinter, element_id: str) -> Element:
    if isinstance(declared, Function) and declared.body.effects & PYTHON:
        raise FormatError("it calls a Python function, which no file can hold")
    source = printer.declaration(declared)
    layout = element("layout", text=source)
    if isinstance(declared, Reference):
        name = _id(printer.name("function", declared.name))
        return element("globref", name, _ml(printer.initial(declared)), layout, id=element_id)
    if isinstance(declared, Function):
        return source_element(source, element_id)
    if isinstance(declared, Variable):
        colour = element("type", _id(printer.colour(declared.colour)))
        return element("var", colour, _id(printer.term(declared)), layout, id=element_id)
    timed = [element("timed")] if declared.timed else []
    return element(
        "color", _id(printer.colour(declared)), *timed, _definition(declared, printer), layout, id=element_id
    )


def source_element(source: str, element_id: str) -> Element:
    return element("ml", element("layout", text=source), text=source, id=element_id)


def _definition(colour: ColourSet, printer: CpnToolsPrinter) -> Element:
    match colour:
        case colours.Index(low=low, high=high):
            constructor = _id(printer.constructor(colour, colour.constructor))
            return element("index", _ml(printer.integer(low)), _ml(printer.integer(high)), constructor)
        case colours.Int(low=int(low), high=int(high)):
            bounds = element("with", _ml(printer.integer(low)), _ml(printer.integer(high)))
            return element(printer.keyword(colour), bounds)
        case colours.Enumeration():
            return element("enum", *(_id(printer.constructor(colour, constant)) for constant in colour.constants))
        case colours.Product():
            return element("product", *map(_id, printer.components(colour)))
        case colours.Record():
            fields = zip(printer.fields(colour), printer.components(colour), strict=True)
            return element("record", *(element("recordfield", _id(field), _id(part)) for field, part in fields))
        case colours.Union():
            return element("union", *(_variant(colour, tag, printer) for tag in colour.payloads))
        case colours.List():
            return element("list", _id(printer.colour(colour.element)))
        case Subset():
            predicate = element("by", _ml(printer.name("function", colour.predicate.name)))
            return element("subset", _id(printer.colour(colour.parent)), predicate)
        case colours.Alias():
            return element("alias", _id(printer.colour(colour.parent)))
    return element(printer.keyword(colour))


def _variant(union: colours.Union, tag: str, printer: CpnToolsPrinter) -> Element:
    variant = element("unionfield", _id(printer.constructor(union, tag)))
    if payload := union.payloads[tag]:
        variant.append(element("type", _id(printer.colour(payload))))
    return variant


def _id(identifier: str) -> Element:
    return element("id", text=identifier)


def _ml(source: str) -> Element:
    return element("ml", text=source)
