"""Items and counts as text for people to read."""

from collections.abc import Hashable, Iterable


def printable(text: str) -> str:
    """Text with line breaks and control characters spelled out, so that a label cannot steer a terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def set_text(labels: Iterable[Hashable]) -> str:
    """The labels with commas between them. One that holds a comma itself is quoted."""
    return ", ".join(f'"{text}"' if "," in text else text for text in map(printable, map(str, labels)))


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
