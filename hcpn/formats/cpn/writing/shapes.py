"""The elements that CPN Tools draws, as templates."""

from __future__ import annotations

from functools import lru_cache

from hcpn.formats.markup import Element, Template, Xml, element, hole, hole_after, serialised
from hcpn.layout.geometry import Point


@lru_cache(maxsize=2**14)
def number(value: float) -> str:
    """A coordinate or a length, to the six decimals that CPN Tools saves."""
    text = f"{value:z.6f}".rstrip("0")
    return text + "0" * text.endswith(".")


def shape(tag: str, x: str, y: str, /, *children: Element, **attributes: str) -> Element:
    """An element that starts with a position and a style, as all that CPN Tools draws must."""
    return element(
        tag,
        element("posattr", x=x, y=y),
        element("fillattr", colour="White", pattern="", filled="false"),
        element("lineattr", colour="Black", thick="1", type="Solid"),
        element("textattr", colour="Black", bold="false"),
        *children,
        **attributes,
    )


def note(text: str, centre: Point, element_id: Xml) -> Xml:
    parts = element("label"), element("text", text=text)
    return serialised(shape("Aux", number(centre.x), number(centre.y), *parts, id=element_id))


def _label(tag: str) -> Element:
    """A label with holes that are named after its tag."""
    return shape(tag, hole(f"{tag}_x"), hole(f"{tag}_y"), element("text", text=hole(tag)), id=hole(f"{tag}_id"))


def _node(tag: str, *children: Element, **attributes: str) -> Template[str]:
    """A template with holes for the element's id and centre."""
    return Template(serialised(shape(tag, hole("x"), hole("y"), *children, id=hole("id"), **attributes)))


PLACE = _node(
    "place",
    element("text", text=hole("name")),
    element("ellipse", w=hole("width"), h=hole("height")),
    element("token", x="-10.0", y="0.0"),
    element("marking", x="0.0", y="0.0", hidden="false"),
    _label("type"),
    hole_after(_label("initmark"), "tag"),
)
PORT = _node("port", type=hole("name"))
FUSION = _node("fusioninfo", name=hole("name"))
TRANSITION = _node(
    "trans",
    element("text", text=hole("name")),
    hole_after(element("box", w=hole("width"), h=hole("height")), "subst"),
    element("binding", x="7.2", y="-3.0"),
    _label("cond"),
    _label("time"),
    hole_after(_label("code"), "priority"),
    explicit="false",
)
PRIORITY = _node("priority", element("text", text=hole("name")))
SUBSTITUTION = Template[str](
    serialised(
        element(
            "subst",
            shape("subpageinfo", hole("x"), hole("y"), id=hole("id"), name=hole("name")),
            subpage=hole("subpage"),
            portsock=hole("sockets"),
        )
    )
)
BEND = _node("bendpoint", serial=hole("serial"))
ARC = Template[str](
    serialised(
        shape(
            "arc",
            number(0.0),
            number(0.0),
            element("arrowattr", headsize="1.2", currentcyckle="2"),
            element("transend", idref=hole("transition")),
            hole_after(element("placeend", idref=hole("place")), "bends"),
            _label("annot"),
            id=hole("id"),
            orientation=hole("orientation"),
            order="1",
        )
    )
)
