"""Items, rules and counts as text for people to read."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from miners.rules.result import Rules


def printable(text: str) -> str:
    """Text with line breaks and control characters spelled out, so that a label cannot steer a terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def set_text(labels: Iterable[Hashable]) -> str:
    """The labels with commas between them. One that holds a comma itself is quoted."""
    return ", ".join(f'"{text}"' if "," in text else text for text in map(printable, map(str, labels)))


def side_texts(rules: "Rules") -> list[tuple[str, str]]:
    """The antecedent and the consequent of each rule. Meant for the few that are shown."""
    from miners.frames import python_cells

    sides = [
        python_cells(*rules.table.lists(sets), rules.labels, list) for sets in (rules.antecedents, rules.consequents)
    ]
    return list(zip(map(set_text, sides[0]), map(set_text, sides[1]), strict=True))
