"""What both writers need to make XML."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from lxml import etree

if TYPE_CHECKING:
    from lxml.etree._serializer import _IncrementalFileWriter

Element: TypeAlias = etree._Element
Output: TypeAlias = "_IncrementalFileWriter"


def element(tag: str, /, *children: Element, text: str | None = None, **attributes: str) -> Element:
    made = etree.Element(tag, attributes)
    made.text = text
    made.extend(children)
    return made


def write_lines(output: Output, elements: Iterable[Element]) -> None:
    for line in elements:
        output.write(line, "\n")


@contextmanager
def block(output: Output, tag: str, /, **attributes: str) -> Iterator[None]:
    """An element that is streamed, with its start tag and its end tag on lines of their own."""
    with output.element(tag, attributes):
        output.write("\n")
        yield
    output.write("\n")
