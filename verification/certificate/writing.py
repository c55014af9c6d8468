"""The three files of a certificate."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import hcpn
from hcpn.formats.pnml.vocabulary import escape, is_xml_text
from hcpn.net.net import Net
from hcpn.support.progress import track
from verification.certificate.shape import Shape, Stage
from verification.results.documents import as_json, versioned

FILES = NET, CERTIFICATE, CHECKER = "net.pnml", "certificate.json", "check.py"


def checker_source() -> bytes:
    return files(__package__).joinpath(CHECKER).read_bytes()


def write_files(net: Net, shape: Shape, folder: Path) -> None:
    hcpn.write(_in_firing_order(net, shape), folder / NET)
    with (folder / CERTIFICATE).open("w", encoding="ascii", newline="\n") as stream:
        stream.writelines(_certificate(shape))
    (folder / CHECKER).write_bytes(checker_source())


def _in_firing_order(net: Net, shape: Shape) -> Net:
    """The net with each channel's stages listed as they fire, so that the checker needs one pass."""
    for channel in shape.channels:
        module = channel.instance.module
        by_path = {channel.instance.path_to(each.name): each for each in module.substitutions}
        ordered = tuple(by_path[stage.instance.path] for stage in channel.stages)
        if ordered != module.substitutions:
            net = net.with_module(replace(module, substitutions=ordered))
    return net


def _certificate(shape: Shape) -> Iterator[str]:
    """JSON in pieces, with a line for each channel and each stage."""
    features = list(map(escape, shape.features))
    yield _opening(versioned({"input": _as_written(shape.input), "output": _as_written(shape.output)}), "channels")
    for position, channel in enumerate(shape.channels):
        names = {role: _as_written(getattr(channel, role)) for role in ("accumulator", "counter", "result")}
        yield ",\n" * bool(position) + _opening(names, "stages")
        for number, stage in enumerate(track(channel.stages, "Writing split trees")):
            yield ",\n" * bool(number) + json.dumps({"tree": list(_nodes(stage, features))}, allow_nan=False)
        yield "\n]}"
    yield "\n]}\n"


def _opening(entries: dict[str, Any], key: str) -> str:
    """An object up to the first item of its last entry, which is a list."""
    return json.dumps(entries | {key: []}).removesuffix("]}") + "\n"


def _nodes(stage: Stage, features: list[str]) -> Iterator[Any]:
    """The split tree in prefix order: a split, what passes it, and the rest."""
    names = stage.instance.module.transition_names
    if isinstance(tree := stage.tree, int):
        splits, children, pending = [], [], [~tree]
    else:
        splits, children, pending = list(tree.splits), tree.children.tolist(), [tree.root]
    while pending:
        if (node := pending.pop()) < 0:
            yield _as_written(names[~node])
        else:
            intervals, _ = splits[node].span(is_optional=False)
            yield [features[splits[node].axis], as_json(intervals), splits[node].passes_missing]
            pending += reversed(children[node])


def _as_written(name: str) -> str:
    """A node's name as its `<name>` has it."""
    return name if is_xml_text(name) else escape(name)
