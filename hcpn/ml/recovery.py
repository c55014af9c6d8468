"""Error recovery: the names that a faulty declaration might declare, found from its tokens alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from hcpn.ml.meanings import DeclaredNames
from hcpn.ml.syntax import Fault, without_comments

_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\W\d_][\w\']*|[-!%&$#+/:<=>?@\\~`^|*]+|\S', re.DOTALL)
_FIRST_FUNCTION = re.compile(r"(?:\s|\(\*(?:(?!\*\)).)*+\*\))*+fun\b", re.DOTALL)
_NESTING = {"let", "struct", "sig"}
_KEYWORDS = {"val", "fun", "var", "msvar", "globref", "colset", "type", "structure", "signature", "functor"}
_CONSTRUCTING = {"colset", "datatype", "abstype", "exception"}
#: These can change what any name or operator means.
_SWEEPING = {"open", "infix", "infixr", "nonfix", "use"}
_STARTS = _KEYWORDS | _CONSTRUCTING | _SWEEPING
_INFIX_WORDS = {"op", "div", "mod", "o", "before"}
#: What a pattern is made of.
_IN_A_HEAD = re.compile(r'[\w"()\[\]{},.;\']|(::?|\*|->|~|#|@)\Z')


def possible_names(text: str) -> DeclaredNames | None:
    """Every name that the text could declare, and perhaps more. None if it could change the meaning of others."""
    names = DeclaredNames()
    for keyword, words in _declarations(text):
        head = words[: words.index("=")] if "=" in words else words
        if keyword in _SWEEPING or (keyword in ("val", "fun") and _defines_an_operator(head)):
            return None
        if keyword in ("var", "msvar"):
            names.variables.extend(head[: head.index(":")] if ":" in head else head)
        elif keyword in ("val", "globref"):
            names.values.extend(head)
        elif keyword == "fun":
            names.values.extend(head[:1])
        elif keyword not in ("exception", "local"):
            names.colours.extend(head)
        if keyword in _CONSTRUCTING:
            names.constructors.extend(_constructors(words))
    return names


def evaluated_words(text: str) -> set[str]:
    """The words of a text that may be evaluated when it is declared: all, unless it declares only functions."""
    found = _declarations(text)
    are_functions = all(keyword == "fun" and not _has_statement(words) for keyword, words in found)
    return set() if are_functions and _FIRST_FUNCTION.match(text) else words_in(text)


def _has_statement(words: list[str]) -> bool:
    """Whether an expression follows a declaration, after a semicolon."""
    depths = accumulate((word == "(") - (word == ")") for word in words)
    return any(word == ";" != then and depth <= 0 for (word, then), depth in zip(pairwise(words), depths, strict=False))


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text)) | ({":="} if ":=" in text else set())


def _defines_an_operator(head: list[str]) -> bool:
    return not _INFIX_WORDS.isdisjoint(head) or not all(map(_IN_A_HEAD.match, head))


def _constructors(words: list[str]) -> Iterator[str]:
    before = {"=", "|", "+", ",", "(", "with", "union", "index"}
    yield from words[:1]
    yield from (word for previous, word in pairwise(words) if previous in before)


def _declarations(text: str) -> list[tuple[str, list[str]]]:
    """Each keyword outside any `let` or structure, with the words up to the next."""
    try:
        code = without_comments(text)
    except Fault as unclosed:
        code = without_comments(text[: unclosed.at])
    found: list[tuple[str, list[str]]] = []
    depth = local_heads = 0
    for word in _WORD.findall(code):
        if depth:
            depth += (word in _NESTING or word in ("local", "abstype")) - (word == "end")
        elif word in _NESTING:
            depth = 1
        elif word in ("local", "in"):
            local_heads = max(0, local_heads + (1 if word == "local" else -1))
        elif word == "open" and local_heads:  # its names reach no further than the `end`
            found.append(("local", []))
        elif word in _STARTS:
            found.append((word, []))
        elif word == "and" and found:
            found.append((found[-1][0], []))
        elif found:
            found[-1][1].append(word)
    return found
