"""The command `compile`."""

from miners.experiments.cli.terminal import note


def compile() -> None:
    """Compile every miner, reader and rule tool now, as when building an image, so that no first use waits."""
    from miners.experiments.compiling import compile_everything

    compile_everything(lambda part: note(f"Compiling {part}."))
    note("All is compiled, for this processor and these versions of Python and Numba.")
