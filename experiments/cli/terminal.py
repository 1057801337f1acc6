"""Text for the terminal. Results go to standard output, and remarks on them to standard error."""

import re
import sys

_KEYWORDS = "min_support min_count max_support max_len min_confidence memory_budget lift_above"
_KEYWORD = re.compile(rf"(?<![\w'\"/-])({'|'.join(_KEYWORDS.split())})(?![\w'\"/=]|\.\w)")


def printable(text: str) -> str:
    """Text with line breaks and control characters spelled out, so that a label cannot steer the terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def with_option_names(message: str) -> str:
    """A message of the library, with its keywords spelled as options."""
    return _KEYWORD.sub(lambda match: "--" + match[1].replace("_", "-"), message)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
