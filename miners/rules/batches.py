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
        self._n_earlier = 0  # the rules of the generators before that one
        self._batches = self._of_all(generators, find, criteria)

    def __next__(self) -> Rules:
        return next(self._batches)

    def n_sets_at_least(self) -> int:
        """A lower bound on the number of rules, by which an export tells early that its file will not fit."""
        return self._n_earlier + self._generator.least_count if self._generator else 0

    def _of_all(self, generators: Iterable[RuleGenerator], find: RuleFinder, criteria: Criteria) -> Iterator[Rules]:
        n_rules = 0
        for generator in generators:
            self._generator, self._n_earlier = generator, n_rules
            for batch in generator.batches():
                n_rules += len(batch)
                yield batch
        if not n_rules:
            yield diagnosed(generator.nothing(), find, criteria, generator.space)
