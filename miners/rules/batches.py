"""Rules as a stream of batches."""

from collections.abc import Iterable, Iterator

from miners.rules.criteria import Criteria
from miners.rules.emptiness import RuleFinder, diagnosed
from miners.rules.generate import RuleGenerator
from miners.rules.result import Rules


class RuleBatches(Iterator[Rules]):
    """The batches of one or more generators. If there is none, an empty one shows the columns and the reason."""

    def __init__(self, generators: Iterable[RuleGenerator], find: RuleFinder, criteria: Criteria) -> None:
        self._generator: RuleGenerator | None = None
        self._batches = self._of_all(generators, find, criteria)

    def __next__(self) -> Rules:
        return next(self._batches)

    def n_sets_at_least(self) -> int:
        """A lower bound on the number of rules, by which an export tells early that its file will not fit."""
        return self._generator.count_for_a_moment() if self._generator else 0

    def _of_all(self, generators: Iterable[RuleGenerator], find: RuleFinder, criteria: Criteria) -> Iterator[Rules]:
        is_empty = True
        for generator in generators:
            self._generator = generator
            for batch in generator.batches():
                is_empty = False
                yield batch
        if is_empty:
            yield diagnosed(generator.nothing(), find, criteria, generator.space)
