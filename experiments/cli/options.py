"""The options that several commands share. Importing this must stay cheap, since `--help` needs it."""

import dataclasses
from pathlib import Path
from typing import Annotated

from miners.experiments.cli.declaring import Argument, Option, OptionGroup, under_heading
from miners.runtime.settings import configure

Data = Annotated[str, Argument(metavar="DATA", help="A file (- for standard input), a catalogue name or a QUEST name.")]
Seed = Annotated[int, Option(min=0, help="The seed of generated data.")]
Threads = Annotated[int | None, Option(help="Threads to use.", show_default="all cores")]
MaxLen = Annotated[int | None, Option(help="The most items in an itemset or rule.")]
Show = Annotated[int, Option(min=0, max=10_000, help="How many results to print.")]
Out = Annotated[
    Path | None, Option("--out", "-o", help="Write the whole result to a .csv, .jsonl, .parquet or .xlsx file.")
]


_file = under_heading("Reading a file")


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
