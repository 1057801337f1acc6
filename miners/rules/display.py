"""Rules as text for people to read."""

from miners.core.display import set_text
from miners.rules.result import Rules


def side_texts(rules: Rules) -> list[tuple[str, str]]:
    """The antecedent and the consequent of each rule. Meant for the few that are shown."""
    return [(set_text(left), set_text(right)) for left, right in map(rules.sides, range(len(rules)))]
