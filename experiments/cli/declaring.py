"""A command is a function, and the annotations of its parameters declare its options. This makes Click's of them.

Typer does the same, but takes a tenth of a second to start, and cannot share a group of options among commands.
"""

import dataclasses
import inspect
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args, get_origin

import click

from miners.experiments.cli.terminal import option_name


@dataclasses.dataclass(frozen=True)
class Argument:
    help: str
    metavar: str | None = None


class Option:
    """Without `names`, it is named after its parameter. `show_default` says in words what leaving it out means."""

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str | None = None,
        show_default: str | None = None,
        min: int | None = None,
        max: int | None = None,
        heading: str = "Options",
    ) -> None:
        self.names, self.help, self.metavar, self.show_default = names, help, metavar, show_default
        self.min, self.max, self.heading = min, max, heading


def under_heading(heading: str) -> Callable[..., Option]:
    """A maker of options that `--help` lists together."""
    return lambda help, *names, **settings: Option(*names, help=help, heading=heading, **settings)


class OptionGroup:
    """Base of the dataclasses whose fields are options, named as the keywords that they stand for.

    A parameter of such a class stands for all its options.
    """

    def keywords(self) -> dict[str, Any]:
        """The options that were given."""
        return {name: value for name, value in vars(self).items() if value is not None}


class Command(click.Command):
    """The function may return an exit status."""

    def __init__(self, function: Callable[..., int | None]) -> None:
        parameters = inspect.signature(function).parameters
        self._function = function
        self._groups = {name: each.annotation for name, each in parameters.items() if not get_origin(each.annotation)}
        flat = [each for name, each in parameters.items() if name not in self._groups]
        flat += [each for group in self._groups.values() for each in inspect.signature(group).parameters.values()]
        self._declared = {each.name: get_args(each.annotation)[1] for each in flat}
        super().__init__(
            function.__name__, callback=self._call, params=list(map(_for_click, flat)), help=function.__doc__
        )

    def _call(self, **parsed: Any) -> int | None:
        given = {name: list(value) or None if isinstance(value, tuple) else value for name, value in parsed.items()}
        for name, group in self._groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
        return self._function(**given)

    def format_arguments(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """They are listed with the options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            declared = self._declared.get(parameter.name or "")
            if isinstance(declared, Argument):
                sections["Arguments"].append((parameter.make_metavar(ctx), declared.help))
            elif record := parameter.get_help_record(ctx):
                sections[declared.heading if declared else "Options"].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _for_click(parameter: inspect.Parameter) -> click.Parameter:
    kind, declared = get_args(parameter.annotation)
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if is_list := get_origin(kind) is list:
        (kind,) = get_args(kind)
    settings = {"type": click.Path(path_type=Path) if kind is Path else kind, "metavar": declared.metavar}
    settings["required"] = parameter.default is parameter.empty
    if not (settings["required"] or is_list):
        settings["default"] = parameter.default
    if isinstance(declared, Argument):
        return click.Argument([parameter.name], nargs=-1 if is_list else 1, **settings)
    if declared.min is not None:
        settings["type"] = (click.IntRange if kind is int else click.FloatRange)(declared.min, declared.max)
    if kind is bool:
        settings["is_flag"] = True
    help = declared.help + (f"  [default: {declared.show_default}]" if declared.show_default else "")
    names = declared.names or [option_name(parameter.name)]
    return click.Option(
        [*names, parameter.name], multiple=is_list, help=help, show_default=kind is not bool, **settings
    )
