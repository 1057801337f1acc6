"""The two ways in which the claims compare curves: in total over a range, and point by point."""

from collections.abc import Callable

from miners.experiments.papers.part import listed
from miners.experiments.papers.verdicts import Check, Span, Times, Verdict, below, overall, shared, total

FAR = 10  # "far faster" and "much sooner" are read as an order of magnitude


def unmeasured(test: str) -> Check:
    return Check(test, "", Verdict.NOT_MEASURED)


def in_total(test: str, first: Times, second: Times, judge: Callable[[Span], Verdict]) -> Check:
    """Judge the ratio of two curves' times, summed over the points at which neither or only one curve is capped."""
    places = shared(first, second)
    if any(first[x].is_capped for x in places) and any(second[x].is_capped for x in places):
        places = [x for x in places if not first[x].is_capped and not second[x].is_capped]
    if not places:
        return unmeasured(test)
    ours, theirs = total(first[x] for x in places), total(second[x] for x in places)
    ratio = ours.over(theirs)
    return Check(test, f"{ours.text()} against {theirs.text()}; ratio {ratio.text('')}", judge(ratio))


def faster_everywhere(test: str, first: Times, second: Times, name: Callable[[float | str], str]) -> Check:
    ratios = {x: first[x].over(second[x]) for x in shared(first, second)}
    if not ratios:
        return unmeasured(test)
    verdicts = {x: below(ratio) for x, ratio in ratios.items()}
    remarks = [f"faster at {list(verdicts.values()).count(Verdict.HOLDS)} of {len(verdicts)} points"]
    for verdict, words in {Verdict.TOO_CLOSE: "too close", Verdict.FAILS: "slower"}.items():
        if places := [name(x) for x in verdicts if verdicts[x] is verdict]:
            remarks.append(f"{words} at {listed(places)}")
    worst = max(ratios, key=lambda x: ratios[x].value)
    remarks.append(f"the highest ratio is {ratios[worst].text('')}, at {name(worst)}")
    return Check(test, "; ".join(remarks), overall(verdicts.values()))


def far_below(ratio: Span) -> Verdict:
    return below(ratio, 1 / FAR)
