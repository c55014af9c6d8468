"""What holds for the options of every command."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from hcpn import ModelError


class StrictCommand(TyperCommand):
    """Refuses a repeated option, of which the parser would keep only the last, unless it takes a list."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not option.multiple:
                if option.secondary_opts:
                    raise ModelError(f"give only one of {option.opts[-1]} and {option.secondary_opts[-1]}, once")
                if not option.is_flag:
                    advice = ": join the regions with 'and' or 'or'" if option.name == "where" else ""
                    raise ModelError(f"{option.opts[-1]} is given {count} times, and takes one value{advice}")
        return super().parse_args(ctx, args)
