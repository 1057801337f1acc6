"""Where and how measurements were made."""

import pandas as pd

from miners.experiments.report.model import Block, Bullets, Code, Text


def provenance(measurements: pd.DataFrame) -> list[Block]:
    """The machines, the library versions, the settings and the commands that repeat the run."""

    def distinct(values: "pd.Series[str]") -> list[str]:
        return [str(value) for value in values.dropna().unique() if value != ""]

    versions = measurements["versions"].map(lambda found: ", ".join(map(" ".join, found.items())))
    committed = measurements[measurements["commit"] != ""]
    facts = {
        "Machine": "; ".join(distinct(measurements["machine"])),
        "Versions": "; ".join(distinct(versions)),
        "Code fingerprint": ", ".join(distinct(measurements["package"]) or distinct(measurements["code"])),
        "Commits": "; ".join(distinct(committed["algorithm"] + " at " + committed["commit"])) if len(committed) else "",
        "Measured on": ", ".join(distinct(measurements["date"].str[:10])),
        "Threads": ", ".join(distinct(measurements["threads"])),
        "Time cap": ", ".join(distinct(measurements["time_cap"].map("{:g} s".format))),
        "Seeds": ", ".join(distinct(measurements["seed"].dropna().map("{:.0f}".format))),
    }
    blocks: list[Block] = [Bullets([f"{name}: {value}" for name, value in facts.items() if value])]
    if commands := distinct(measurements["command"]):
        blocks += [Text("To repeat the run:"), Code("\n".join(commands))]
    return blocks
