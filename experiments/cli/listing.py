"""The commands `algorithms` and `study`, which show what there is to run."""

from pathlib import Path
from typing import Annotated

from miners.errors import InputError
from miners.experiments.cli.declaring import Argument
from miners.experiments.cli.measuring import print_table


def algorithms() -> None:
    """List what `compare` can run."""
    import pandas as pd

    from miners.algorithms import ALGORITHMS
    from miners.experiments.harness.contenders import GROUPS
    from miners.experiments.harness.contenders.peers import HOW_TO_INSTALL, PEERS

    rows = [
        [ours.name, ours.summary, " ".join(f":{name}={value}" for name, value in ours.defaults.items())]
        for ours in ALGORITHMS.values()
    ]
    rows += [[peer.name, peer.summary, "" if peer.is_installed else "not installed"] for peer in PEERS.values()]
    print_table(pd.DataFrame(rows, columns=["Name", "What it is", "Defaults"]))
    print(f"\nGroups: {', '.join(GROUPS)}. Options follow a name: tfp-3:common=12.")
    print("Your own: package.module:function, file.py:function, or 'fimi:COMMAND' for a program.")
    print("If yours answers the question of one of ours, say so: my.py:rare:like=inverse:max_support=0.1.")
    if not all(peer.is_installed for peer in PEERS.values()):
        print(f"To install the peers: {HOW_TO_INSTALL}")


def study(
    name: Annotated[str | None, Argument(help="A part of `reproduce`, or speed; without one, list them.")] = None,
) -> None:
    """Print one of the study files behind `reproduce` and `speed`, to copy, change and give to `compare`."""
    files = {file.stem: file for file in sorted(Path(__file__).parents[1].rglob("*.toml"))}
    if name is not None and name not in files:
        raise InputError(f"there is no study {name!r}; choose from {', '.join(files)}")
    print("\n".join(files) if name is None else files[name].read_text("utf-8").rstrip())
