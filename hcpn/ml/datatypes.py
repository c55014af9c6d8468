"""A `datatype` as an enumeration or a union, with a colour set for each of its parts."""

from __future__ import annotations

from hcpn.ml import syntax
from hcpn.ml.environment import Environment
from hcpn.ml.inference import Inference
from hcpn.ml.syntax import Fault, Unsupported
from hcpn.terms import colours
from hcpn.terms.colours import ColourSet
from hcpn.terms.inner_sorts import BUILT_IN


def declare_datatype(node: syntax.Datatype, inference: Inference, environment: Environment) -> None:
    is_recursive = any(isinstance(own, syntax.Annotation) and own.name == node.name for own in syntax.nodes_in(node))
    if node.is_polymorphic or is_recursive:
        raise Unsupported(node.at, "hcpn reads no `datatype` that is recursive or polymorphic, as no colour set is")
    name, variants = environment.free_name(node.name, is_colour=True), dict[str, ColourSet | None]()
    for tag, part in node.variants:
        if tag.text in variants:
            raise Fault(tag.at, f"{node.name} has {tag.text} twice")
        sort = part and environment.sorts.sort_of(inference.annotation(part), {})
        variants[tag.text] = _named(sort, f"{name}_{tag.text}", tag.at, environment) if sort else None
    colour = colours.Union(name, variants) if any(variants.values()) else colours.Enumeration(name, list(variants))
    environment.add(colour, node.name)


def _named(sort: ColourSet, wish: str, at: int, environment: Environment) -> ColourSet:
    """A declared colour set of this sort."""
    if sort.name and sort not in BUILT_IN:
        return sort
    if not (sort in BUILT_IN or isinstance(sort, colours.List | colours.Composite)):
        raise Unsupported(at, f"hcpn reads a `datatype` as a union colour set, which cannot carry a {sort}")
    parts = [_named(part, f"{wish}_{position + 1}", at, environment) for position, part in enumerate(sort.parts)]
    name = environment.free_name(wish, is_colour=True)
    match sort:
        case colours.Record():
            colour: ColourSet = environment.sorts.declare(
                colours.Record(name, dict(zip(sort.fields, parts, strict=True)))
            )
        case colours.Product():
            colour = colours.Product(name, parts)
        case _:
            colour = type(sort)(name, *parts)
    environment.keep(colour)
    return colour
