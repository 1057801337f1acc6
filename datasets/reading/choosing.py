"""Choosing how to read a file: rank the candidate readings of its first rows, and use a clear winner or else ask.

A candidate is a set of options, with the signs for and against it. The modules in `evidence` propose them; the
readers only follow options. A sign of weight 2 or more decides between candidates that are otherwise alike.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

from miners.datasets.reading.options import Reading, ReadOptions
from miners.errors import InputError
from miners.inputs.questions import AmbiguousError, Choice, Keywords, combined, complete

_CLEAR_LEAD = 2  # over the next candidate, and over no evidence at all
_MOST_RIVALS, _MOST_CHOICES = 5, 8
_OFTEN_NEEDLESS = (
    "skip",
    "separator",
    "header",
    "list_separator",
    "transaction",
)  # in advice, if the choices agree on them


class Sign(NamedTuple):
    weight: int
    text: str  # what was seen


@dataclass(frozen=True)
class Candidate:
    """A way to read a file, or one part of a way. `&` joins parts.

    >>> ragged = Candidate({"layout": "baskets"}, "as baskets", (Sign(3, "the rows differ in length"),))
    >>> both = ragged & Candidate({"skip": 0}, "with line 1", (Sign(-1, "line 1 may be a title"),))
    >>> both.options, both.meaning, both.score
    ({'layout': 'baskets', 'skip': 0}, 'as baskets, with line 1', 2)
    """

    options: Keywords = field(default_factory=dict)
    meaning: str = ""
    signs: tuple[Sign, ...] = ()
    is_guess: bool = False  # it may be offered, but not taken unasked: it would lose something without proof
    notes: tuple[str, ...] = ()  # to be said if it is taken

    @property
    def score(self) -> int:
        return sum(sign.weight for sign in self.signs)

    def __and__(self, other: Self) -> Self:
        options = self.options | other.options
        if "ignore" in self.options and "ignore" in other.options:
            options["ignore"] = self.options["ignore"] + other.options["ignore"]
        meaning = ", ".join(filter(None, [self.meaning, other.meaning]))
        signs, notes = self.signs + other.signs, self.notes + other.notes
        return type(self)(options, meaning, signs, self.is_guess or other.is_guess, notes)


class Source(Protocol):
    """An open file."""

    def candidates(self, options: ReadOptions, is_close_look: bool) -> Iterable[Candidate]:
        """The readings that agree with the options, judged by the first rows or, on a close look, by more of them."""

    def read(self, options: ReadOptions) -> Reading:
        """The whole file, by the options of one of its candidates."""


def read_best(source: Source, given: ReadOptions) -> Reading:
    rivals, is_clear = _best_candidates(source, given)
    reason = "it can be read in several ways" if len(rivals) > 1 else "how to read it is not certain"
    try:
        if is_clear:
            reading = source.read(ReadOptions.checked(_options_of(rivals[0], given)))
            for note in rivals[0].notes:
                reading.notes.add(note)
            return reading
        reason += _telling_signs(rivals)
    except AmbiguousError as question:
        reason = question.reason
    raise _question(source, given, rivals, reason)


def _best_candidates(source: Source, given: ReadOptions) -> tuple[list[Candidate], bool]:
    """The best candidate and those close behind it, and whether it is a clear winner."""
    for is_close_look in (False, True):
        best, *others = sorted(source.candidates(given, is_close_look), key=lambda candidate: -candidate.score)
        rivals = [other for other in others if best.score - other.score < _CLEAR_LEAD]
        has_evidence = best.score >= _CLEAR_LEAD or len(given.possible_layouts()) == 1
        if not rivals and has_evidence and not best.is_guess:
            return [best], True
    # Where the best is unsupported or a guess, the right reading may be in any layout.
    outsiders = others if best.is_guess or not has_evidence else []
    return _of_each_layout_first([best, *(rivals or others[:1])], outsiders), False


def _of_each_layout_first(rivals: list[Candidate], outsiders: list[Candidate]) -> list[Candidate]:
    """As many as can be shown. Several ways in one layout must not crowd out another layout."""
    layouts = {each.options["layout"]: each for each in reversed([*rivals, *outsiders]) if each.score >= 0}
    leaders = [each for each in layouts.values() if each is not rivals[0]]
    shown = [rivals[0], *leaders, *(each for each in rivals[1:] if each not in leaders)][:_MOST_RIVALS]
    return sorted(shown, key=lambda candidate: -candidate.score)


def _options_of(candidate: Candidate, given: ReadOptions) -> Keywords:
    own = given.keywords()
    options = combined(
        own, {name: value for name, value in candidate.options.items() if name not in own or name == "ignore"}
    )
    return {"layout": options["layout"]} | options


def _telling_signs(rivals: list[Candidate]) -> str:
    """For each rival, what sets it apart: a doubt, which weighs nothing, or else the strongest sign in its favour."""
    shared = set.intersection(*(set(rival.signs) for rival in rivals)) if len(rivals) > 1 else set()
    own = [[sign for sign in rival.signs if sign not in shared and sign.weight >= 0] for rival in rivals]
    texts = dict.fromkeys(max(signs, key=lambda sign: (not sign.weight, sign)).text for signs in own if signs)
    return f": {'; '.join(texts) or 'its rows are too few or too alike to show a layout'}"


def _question(source: Source, given: ReadOptions, rivals: list[Candidate], reason: str) -> InputError:
    """Try each rival on the whole file, and offer those that work."""

    def outcome_of(options: Keywords) -> str:
        data = source.read(ReadOptions.checked(options)).data
        if not data.n_items:
            raise InputError("there are no items in it")
        return data.preview()

    ways: list[list[Choice]] = []
    failures: list[InputError] = []
    for rival in rivals:
        try:
            ways.append(complete(Choice(_options_of(rival, given), rival.meaning), outcome_of))
        except InputError as error:
            failures.append(error)
            reason += f"; {rival.meaning}, {error}" * (len(failures) == 1)
    if not ways:
        return failures[0]
    choices = [choice for own in ways for choice in own[: max(2, _MOST_CHOICES // len(ways))]]
    shared = [
        name
        for name in _OFTEN_NEEDLESS
        if len({str(each.options[name]) for each in choices if name in each.options}) == 1
    ]
    briefly = [each._replace(options=_without_needless(source, given, each.options, shared)) for each in choices]
    return AmbiguousError(reason, briefly, is_of_file=True)


def _without_needless(source: Source, given: ReadOptions, options: Keywords, names: list[str]) -> Keywords:
    """The options without those of `names` that the file would settle in the same way."""
    needed = options
    for name in names:
        if name in needed and name not in given.keywords():
            fewer = {other: value for other, value in needed.items() if other != name}
            with contextlib.suppress(InputError):
                rivals, is_clear = _best_candidates(source, checked := ReadOptions.checked(fewer))
                if is_clear and _options_of(rivals[0], checked) == options:
                    needed = fewer
    return needed
