"""Asking the user, once, where data can be taken in several ways.

Whoever meets such data raises an `AmbiguousError` with the options that would settle it. `complete` then tries each
choice and follows up any further question, so that every choice that is shown works as it stands.
"""

import itertools
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from miners.errors import InputError
from miners.inputs.grid import as_list

Keywords = dict[str, Any]

_MOST_FOLLOW_UPS = 4  # that are shown of one choice


class Choice(NamedTuple):
    """One way to take the data.

    >>> choice = Choice({"layout": "table", "header": False, "bins": {"net pay": [0, 9.5], "zip": False}})
    >>> print(choice.command_line)
    --layout table --no-header --bins 'net pay=0,9.5' --bins zip=none
    """

    options: Keywords
    meaning: str = ""
    outcome: str = ""  # the size of the data and its first baskets, once the choice has been tried

    @property
    def keywords(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.options.items() if name != "like")

    @property
    def command_line(self) -> str:
        words = (_as_arguments(name, value) for name, value in self.options.items() if name != "like")
        return shlex.join(itertools.chain.from_iterable(words))


class AmbiguousError(InputError):
    """The data can be taken in several ways. Each of `choices` has the `options` that take it in one of them."""

    def __init__(self, reason: str, choices: Sequence[Choice], is_of_file: bool = False) -> None:
        super().__init__(reason, choices, is_of_file)
        self.reason, self.choices, self.is_of_file = reason, list(choices), is_of_file

    def __str__(self) -> str:
        ways = []
        for number, choice in enumerate(self.choices, 1):
            options = f"{choice.command_line} (in Python: {choice.keywords})" if self.is_of_file else choice.keywords
            ways.append(f"[{number}] {choice.meaning}: {options} gives {choice.outcome}.")
        return " ".join([f"{self.reason}. Choose:", *ways])

    def lines(self) -> list[str]:
        """The same for a terminal."""
        ways = [
            ["", f"  {each.command_line}", f"      {each.meaning}", f"      {each.outcome}"] for each in self.choices
        ]
        return [f"{self.reason}. Choose one of these:", *itertools.chain.from_iterable(ways)]


def complete(choice: Choice, outcome_of: Callable[[Keywords], str]) -> list[Choice]:
    """The ways in which a choice works. If there are none, this raises the first error that it met."""
    errors: list[InputError] = []

    def follow(choice: Choice) -> Iterator[Choice]:
        try:
            yield choice._replace(outcome=outcome_of(choice.options))
        except AmbiguousError as question:
            for answer in question.choices:
                meaning = ", ".join(filter(None, [choice.meaning, answer.meaning]))
                yield from follow(Choice(combined(choice.options, answer.options), meaning))
        except InputError as error:
            errors.append(error)

    if working := list(itertools.islice(follow(choice), _MOST_FOLLOW_UPS)):
        return working
    raise errors[0]


def combined(given: Keywords, added: Keywords) -> Keywords:
    options = given | added
    if "ignore" in added:
        options["ignore"] = as_list(given.get("ignore")) + added["ignore"]
    if isinstance(given.get("bins"), Mapping) and isinstance(added.get("bins"), Mapping):
        options["bins"] = {**given["bins"], **added["bins"]}
    return options


def _as_arguments(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if name == "bins":
        cuts = value.items() if isinstance(value, Mapping) else [(None, value)]
        value = [_cut_text(cut) if column is None else f"{column}={_cut_text(cut)}" for column, cut in cuts]
    elif isinstance(value, bool):
        return [option if value else f"--no-{name}"]
    return [word for each in as_list(value) for word in (option, str(each))]


def _cut_text(cut: Any) -> str:
    if isinstance(cut, int | str) or not hasattr(cut, "__len__"):
        return str(cut or "none")
    return ",".join(map(str, cut)) + "," * (len(cut) == 1)
