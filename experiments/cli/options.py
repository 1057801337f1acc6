"""The options that several commands share. Importing this must stay cheap, since `--help` needs it."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from miners.runtime.settings import configure

Command = Callable[..., None]

Data = Annotated[str, Argument(metavar="DATA", help="A file (- for standard input), a catalogue name or a QUEST name.")]
Seed = Annotated[int, Option(min=0, help="The seed of generated data.")]
Threads = Annotated[int | None, Option(help="Threads to use.", show_default="all cores")]
MaxLen = Annotated[int | None, Option(help="The most items in an itemset or rule.")]
Show = Annotated[int, Option(min=0, max=10_000, help="How many results to print.")]
Out = Annotated[
    Path | None, Option("--out", "-o", help="Write the whole result to a .csv, .jsonl, .parquet or .xlsx file.")
]


def in_panel(panel: str) -> Callable[..., Any]:
    """A maker of options that `--help` lists under one heading."""
    return lambda help, *names, **settings: Option(*names, help=help, rich_help_panel=panel, **settings)


class OptionGroup:
    """Base of the dataclasses whose fields are options, named as the keywords that they stand for."""

    def keywords(self) -> dict[str, Any]:
        """The options that were given."""
        return {name: value for name, value in vars(self).items() if value is not None}


def with_options(**groups: type[Any]) -> Callable[[Command], Command]:
    """Make each named parameter of a command stand for all the options of its group, which Typer cannot nest."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def flattened(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
            command(**given)

        own = [each for name, each in inspect.signature(command).parameters.items() if name not in groups]
        added = [each for group in groups.values() for each in inspect.signature(group).parameters.values()]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own + added]
        flattened.__annotations__ = {each.name: each.annotation for each in parameters}
        flattened.__dict__["__signature__"] = inspect.Signature(parameters)
        return flattened

    return decorate


_file = in_panel("Reading a file")


@dataclasses.dataclass
class FileOptions(OptionGroup):
    """The keywords of `datasets.read`."""

    layout: Annotated[str | None, _file("baskets, long, onehot or table.")] = None
    format: Annotated[str | None, _file("csv, tsv, fimi, spmf, ibm, arff, orange, parquet, jsonl or excel.")] = None
    separator: Annotated[str | None, _file("The character between cells.")] = None
    encoding: Annotated[str | None, _file("The text encoding, such as cp1252.")] = None
    header: Annotated[bool | None, _file("Whether the first row names the columns.", "--header/--no-header")] = None
    skip: Annotated[int | None, _file("Lines to skip at the top.")] = None
    subheader: Annotated[int | None, _file("Rows to skip below the header, such as units.")] = None
    footer: Annotated[int | None, _file("Rows to skip at the end.")] = None
    sheet: Annotated[str | None, _file("The sheet of a workbook.")] = None
    transaction: Annotated[list[str] | None, _file("A column of the transactions' IDs. Repeatable.")] = None
    item: Annotated[str | None, _file("The column of items, or of lists of items.")] = None
    list_separator: Annotated[str | None, _file("The character between the items within a cell, or none.")] = None
    columns: Annotated[list[str] | None, _file("Use only this column. Repeatable.")] = None
    ignore: Annotated[list[str] | None, _file("Leave out this column, or the last cell: last. Repeatable.")] = None
    bins: Annotated[list[str] | None, _file("Bin numbers: 4, none, age=3 or pay=0,100,500. Repeatable.")] = None
    missing: Annotated[str | None, _file("What a missing value means: absent, item or drop.")] = None
    amounts: Annotated[bool | None, _file("One-hot layout: take an amount above 0 as present.", "--amounts")] = None


@dataclasses.dataclass
class Limits(OptionGroup):
    """Takes effect for the rest of the command by being made."""

    memory_budget: Annotated[
        str | None, Option(help="The most memory for a result, such as 2GB.", show_default="half of what is free")
    ] = None
    time_budget: Annotated[
        float | None, Option(help="Refuse a search that is forecast to take more seconds.", show_default="3600")
    ] = None

    def __post_init__(self) -> None:
        configure(memory_budget=self.memory_budget, time_budget=self.time_budget)
