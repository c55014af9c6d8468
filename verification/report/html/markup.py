"""HTML from a tree of elements, so that whatever is given as text stays text."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import TypeAlias
from xml.etree.ElementTree import Element, tostring

from hcpn.support.wording import visible
from verification.results.status import Status

Content: TypeAlias = Element | str

#: A longer list is folded.
MOST_LISTED = 12
_SIGNS: dict[Status, str] = {"proved": "✓", "violated": "✗", "unknown": "?"}


def tag(name: str, *content: Content, **attributes: str) -> Element:
    """An element with this content. The keyword `class_` stands for `class`, and `data_run` for `data-run`."""
    element = Element(name, {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items()})
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + visible(item)
        else:
            element.text = (element.text or "") + visible(item)
    return element


def facts(pairs: Iterable[tuple[str, Content]]) -> Element:
    return tag("dl", *(tag("div", tag("dt", name), tag("dd", value)) for name, value in pairs), class_="facts")


def listed(items: Sequence[str], summary: str, most: int = MOST_LISTED) -> Element:
    listing = tag("ul", *(tag("li", tag("code", item)) for item in items), class_="inline")
    return listing if len(items) <= most else folded(summary, listing)


def folded(summary: str, *content: Content) -> Element:
    return tag("details", tag("summary", summary), *content)


def table(columns: Iterable[str], rows: Iterable[Element], kind: str) -> Element:
    head = tag("tr", *(tag("th", name, scope="col") for name in columns))
    return tag("table", tag("thead", head), tag("tbody", *rows), class_=kind)


def badge(status: Status) -> Element:
    return tag("span", tag("span", _SIGNS[status], aria_hidden="true"), f" {status}", class_=f"badge {status}")


def serialised(elements: Iterable[Element]) -> str:
    return "\n".join(tostring(element, encoding="unicode", method="html") for element in elements)


def script_json(value: object) -> str:
    """JSON for a script element. Each `<` is escaped, so nothing can end the element or open a comment in it."""
    return json.dumps(value, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
