"""Nets as files. The suffix picks the format, and lxml is imported only when a file is touched."""

from __future__ import annotations

import warnings
from pathlib import Path

from hcpn.errors import FormatError
from hcpn.files import PathLike, atomic_output
from hcpn.net import Net, require_net

__all__ = ["read", "write"]


def read(path: PathLike) -> Net:
    """The net in a `.pnml` file that `write` made, with whatever edits the file has had since."""
    suffix = Path(path).suffix.lower()
    if suffix == ".cpn":
        raise FormatError(f"cannot read {path}: hcpn writes .cpn files but does not read them yet; use a .pnml file")
    if suffix != ".pnml":
        raise FormatError(f"cannot read {path}: the name of a net's file ends in .pnml")
    from hcpn.formats.pnml.reader import read_pnml

    return read_pnml(path)


def write(net: Net, path: PathLike) -> None:
    """Write `.pnml`, which reads back to an equal net, or `.cpn`, which CPN Tools opens.

    The file is written whole or not at all, and the same net gives the same bytes.
    """
    require_net(net)
    match Path(path).suffix.lower():
        case ".pnml":
            from hcpn.formats.pnml.writer import write_net
        case ".cpn":
            from hcpn.formats.cpn.writer import write_net

            if not Path(path).name.isascii():
                warnings.warn(f"CPN Tools will not open {path} until its name is ASCII", stacklevel=2)
        case _:
            raise FormatError(f"cannot write {path}: the name of a net's file ends in .pnml or .cpn")
    with atomic_output(path) as stream:
        write_net(net, stream)
