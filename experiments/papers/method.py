"""What a reader must know to weigh the verdicts: our shortcuts, and the threats to validity."""

import pandas as pd

from miners.experiments.report.model import Block, Bullets, Heading, Table, Text

SHORTCUTS = {
    "Apriori with a hash tree": (
        "Pairs are counted in a triangular array. A 64-bit signature decides most tests of a candidate, and cuts off "
        "subtrees. Between passes, rows lose their unused items and equal rows are merged."
    ),
    "FP-growth": (
        "The first tree is built by a radix sort. A path's first 64 items are a bit mask, and are counted eight at a "
        "time. Arrays replace the node-links. Perfect extensions are not branched on, and a tree whose sets could not "
        "be extended is not built."
    ),
    "Apriori-TFP": (
        "The P-tree is built by a radix sort, and its rows are taken branch by branch. The first 64 items of a row and "
        "of a node's children are bit masks, and are counted eight at a time. Nodes that lead to no candidate are "
        "dropped. Pairs are counted without a list of candidates, and single items not again."
    ),
    "Methods 1, 2 and 3": "Those of Apriori-TFP. ETFP adds to eight subsets at a time.",
    "Tables 1 and 2": (
        "Apriori and Apriori-Inverse both count by an inverted index, of bit sets for the commoner items. Candidates "
        "with the same prefix share its intersection. There is no untuned version of these."
    ),
}

_THREATS = [
    "The programs are ours. The second paper's were in Java, and it leaves open such things as the shape of the hash "
    "tree. Ratios of times depend on those choices and on the processor, while updates are the same on any machine. "
    "The published and the tuned versions share the code that makes candidates, which for the T-tree uses bit masks.",
    "ETFP loses counts as it is printed, so Methods 1 and 2 run a corrected rule, also as published.",
    "The generated data is ours. We draw items uniformly, which gives the frequencies that the paper describes. IBM's "
    "generator, which it may have run, draws them by weights, so the verdicts are checked with those too. For the same "
    "reason our T10.I4.D100K is other data than FIMI's file T10I4D100K.",
    "The intervals cover the seeds and the noise within one run on one machine. They are not widened for the number of "
    "tests, and most rest on fewer records than the paper's, which changes how much the trees merge. The margins for "
    'words such as "level" are ours.',
    "The second paper gives no numbers for its curves, so only their order and shape are checked. The first does not "
    "say how it prepared its data: our recipe was found by searching for one that gives its itemset counts.",
    "Our times in Tables 1 and 2 count the rules and do not build them, so they are not like for like with the "
    "paper's.",
    "Answers are checked against our depth-first search. It shares the encoding of the data and the rule generator "
    "with what it checks, so a fault in those would not show here. The test suite compares them with brute force.",
]


def sections() -> list[Block]:
    shortcuts = pd.DataFrame({"Tuned algorithm": list(SHORTCUTS), "Its shortcuts": list(SHORTCUTS.values())})
    published = (
        "The second paper's algorithms are run in two ways. As published, they follow their papers, compiled and on "
        "one thread. Tuned, as this package runs them by default, they can use more threads and take these shortcuts."
    )
    return [
        Heading("What tuned means"),
        Text(published),
        Table(shortcuts),
        Heading("Threats to validity"),
        Bullets(_THREATS),
    ]
