"""Users' functions and programs: kept apart, and checked against the question that they answer."""

import pytest

import miners
from miners import experiments
from tests import naive

ROWS = [*naive.random_baskets(1, 60, [0.9, 0.6, 0.5, 0.22, 0.2, 0.15]), []]

OWN = """
from itertools import combinations

def frequent(baskets, min_count):
    sets = {frozenset(each) for basket in baskets for k in range(len(basket)) for each in combinations(basket, k + 1)}
    counts = {each: sum(each <= set(basket) for basket in baskets) for each in sets}
    return {each: count for each, count in counts.items() if count >= min_count}

def closed(baskets, min_count):
    found = frequent(baskets, min_count)
    return {each: n for each, n in found.items() if not any(each < other and found[other] == n for other in found)}

def rare(baskets, min_count, max_support):
    found = frequent(baskets, min_count)
    limit = max_support * len(baskets)
    return {each: n for each, n in found.items() if all(found[frozenset([item])] < limit for item in each)}

def rare_rules(baskets, min_count, max_support, min_confidence):
    found = rare(baskets, min_count, max_support)
    splits = [(left, each - left, n) for each, n in found.items() for left in found if left < each]
    return {(left, right): n for left, right, n in splits if n >= min_confidence * found[left]}

if __name__ == "__main__":
    import sys
    source, min_count, target, *terms = sys.argv[1:]
    find = [frequent, rare, rare_rules][len(terms)]
    with open(target, "w") as out:
        for found, n in find([line.split() for line in open(source)], int(min_count), *map(float, terms)).items():
            print(" => ".join(map(" ".join, found if len(terms) == 2 else [found])), f"({n})", file=out)
"""
PROGRAM = "fimi:{python} own.py {input} {min_count} {output}"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN)


def compared(algorithms, **keywords):
    try:
        return experiments.compare(ROWS, algorithms, min_counts=2, repeats=1, **keywords)
    except experiments.DisagreementError as error:
        return error.measurements


def test_like_says_which_question_is_answered():
    right = ["mine", "mine:kind=closed", "own.py:closed:like=closed", "own:rare:like=inverse:max_support=0.55", PROGRAM]
    right += ["own:rare:like=inverse", PROGRAM + " {max_support}:like=inverse:max_support=0.55"]
    rows = compared([*right, "own.py:closed", "own.py:frequent:like=inverse"])
    assert rows["check"].tolist() == ["agrees"] * len(right) + ["disagrees"] * 2
    everything, closed = rows.iloc[0], rows.iloc[1]
    assert everything["shared"][closed["digest"]] == len(naive.closed_sets(naive.frequent_sets(ROWS, 2)))
    rare = naive.frequent_sets([[item for item in row if naive.count(ROWS, [item]) < 0.55 * 61] for row in ROWS], 2)
    in_both = rare.keys() & naive.closed_sets(naive.frequent_sets(ROWS, 2)).keys()
    assert 0 < closed["shared"][rows["digest"][3]] == len(in_both) < len(rare)


def test_rules_are_checked_too_whoever_makes_them():
    like = ":like=inverse:max_support=0.55"
    rare = ["own.py:rare", "own.py:rare_rules", PROGRAM + " {max_support}", PROGRAM + " {max_support} {min_confidence}"]
    right = [*(each + like for each in rare), "own.py:closed:like=closed", PROGRAM]
    rows = compared([*right, "own.py:rare_rules:max_support=0.55"], min_confidence=0.25)
    assert rows["check"].tolist() == ["agrees"] * len(right) + ["disagrees"]
    assert (rows["size"] > 0).all()


def test_no_two_contenders_share_imported_state(tmp_path):
    for version, extra in {"old": 0, "new": 1}.items():
        (tmp_path / version).mkdir()
        (tmp_path / version / "miner.py").write_text(f"from core import eclat as run, only_in_{version}")
        (tmp_path / version / "core.py").write_text(
            f"import miners\nonly_in_{version} = 1\n"
            f"def eclat(data, min_count): return miners.mine(data, min_count=min_count + {extra})"
        )
    # Neither the reference nor the others may be misled by one that changes what it has imported.
    (tmp_path / "vandal.py").write_text(
        "import miners\nreal = miners.mine\nminers.mine = lambda data, min_count, **_: real(data, min_count=9)\n"
        "def run(data, min_count): return miners.mine(data, min_count)"
    )
    rows = compared("vandal.py:run,new/miner.py:run,old/miner.py:run")
    assert rows["check"].tolist() == ["disagrees", "disagrees", "agrees"]
    assert rows["size"][1] < rows["size"][2]


def test_a_module_that_the_harness_would_hide_is_refused(tmp_path):
    (tmp_path / "random.py").write_text("def eclat(data, min_count): ...")
    (tmp_path / "miner.py").write_text("import random\ndef run(data, min_count): return random.eclat(data, min_count)")
    with pytest.raises(miners.InputError, match=r"random\.py cannot be imported.*rename it"):
        compared("miner.py:run")


def test_a_size_can_be_checked_where_there_is_no_answer_to_read(tmp_path):
    size = len(naive.frequent_sets(ROWS, 2))
    (tmp_path / "rows.dat").write_text("".join(" ".join(map(str, row)) + "\n" for row in ROWS))
    counters = [f"fimi:sh -c 'echo {total}; echo 1' {{input}}" for total in (size + 1, size)]  # with the empty set
    with_empty_set = 'fimi:sh -c \'"$0" own.py "$@"; echo " (61)" >> "$3"\' python3'
    (tmp_path / "s.toml").write_text(
        'data = "rows.dat"\nmin_counts = 2\nrepeats = 1\ncheck = "size"\nalgorithm = ['
        + ", ".join(f"'''{each}'''" for each in ["miners:count_itemsets", PROGRAM, with_empty_set, *counters])
        + "]"
    )
    with pytest.raises(experiments.DisagreementError, match=f"it found {size - 1} where there are {size}") as caught:
        experiments.compare("s.toml")
    assert caught.value.measurements["check"].tolist() == ["agrees"] * 4 + ["disagrees"]
