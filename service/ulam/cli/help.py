"""Plain help in sections. Typer's own sections need rich, which doubles the time to print them."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = []
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                kind = "Arguments" if parameter.param_type_name == "argument" else "Options"
                rows.append((getattr(parameter, "rich_help_panel", None) or kind, row))
        _write(formatter, rows, first=["Arguments", "Options", "Job settings", "Reading the file"])


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = []
        for name, command in self.commands.items():
            section = getattr(command, "rich_help_panel", None)
            summary = command.get_short_help_str(limit=200)
            rows.append((section if isinstance(section, str) else "Commands", (name, summary)))
        _write(formatter, rows)


def _write(
    formatter: Any, rows: list[tuple[str, tuple[str, str]]], first: Iterable[str] = ()
) -> None:
    for title in dict.fromkeys([*first, *(section for section, _ in rows)]):
        if own := [row for section, row in rows if section == title]:
            with formatter.section(title):
                formatter.write_dl(own, col_max=24)
