"""Rules as text for people to read."""

from miners.core.display import set_text
from miners.core.frames import python_cells
from miners.rules.result import Rules


def side_texts(rules: Rules) -> list[tuple[str, str]]:
    """The antecedent and the consequent of each rule. Meant for the few that are shown."""
    sides = [
        python_cells(*rules.table.lists(sets), rules.labels, list) for sets in (rules.antecedents, rules.consequents)
    ]
    return list(zip(map(set_text, sides[0]), map(set_text, sides[1]), strict=True))
