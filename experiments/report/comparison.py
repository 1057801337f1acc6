"""The plots, tables and report of a study, made from its measurements alone."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from miners.core.display import counted
from miners.experiments.harness.checking import AGREES, DISAGREES, disagreements
from miners.experiments.harness.jobs import Form, Status
from miners.experiments.report import plots, summaries, tables
from miners.experiments.report.model import Block, Bullets, Code, Heading, Picture, Report, Table, Text
from miners.experiments.report.panels import panels_of, point_name
from miners.experiments.report.provenance import provenance

_FIGURES = {
    "time": ("seconds", "Time in seconds. The median of the runs; in the figure, a bar spans fastest to slowest."),
    "memory": ("peak_bytes", "Peak memory in MB. What a run adds to the interpreter and its input; of a program, all."),
    "candidates": ("candidates", "Candidates counted, over all passes. Only algorithms that report them are shown."),
    "size": ("size", "Itemsets or rules returned. Curves of equal answers lie on one another."),
}
_UNSTEADY_FACTOR, _UNSTEADY_SHARE = 2, 0.2  # a few points are that unsteady on a quiet machine too
_TABLES = ["speedup", "datasets", "overlap", "counts"]
_CSV_COLUMNS = [
    "curve", "data", "swept", "x", "rows", "min_count", "threads", "status", "check", "seconds", "seconds_min",
    "seconds_max", "peak_bytes", "size", "passes", "candidates", "digest", "machine", "message", "experiment", "panel",
    "seed", "commit",
]  # fmt: skip
_FORMS = {
    Form.ENCODED: "encoded transactions",
    Form.BASKETS: "a list of lists",
    Form.ONEHOT: "a one-hot frame",
    Form.SPARSE: "a sparse matrix",
    Form.FILE: "a file",
    Form.PREPARED: "what its setup makes",
}
_LATEX_PAGE = r"""\documentclass{article}
\usepackage[margin=0.7in]{geometry}
\usepackage{booktabs,graphicx}
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\begin{document}
%s
\end{document}
"""


def files(experiments: Iterable[str]) -> list[str]:
    """All that the report of these experiments may write."""
    names = [f"{name}.{kind}" for name in _FIGURES for kind in plots.FORMATS]
    names += [f"{name}.{kind}" for name in (*_FIGURES, *_TABLES) for kind in ("csv", "md", "tex")]
    own = [prefix + name for prefix in _prefixes(experiments).values() for name in names]
    return ["report.html", "report.md", "report.tex", "measurements.csv", *own]


def write_report(measurements: pd.DataFrame, folder: Path, formats: Iterable[str] = ("png", "pdf")) -> None:
    blocks, floats, prefixes = verdict_blocks(measurements), [], _prefixes(measurements["experiment"])
    for experiment, rows in measurements.groupby("experiment", sort=False):
        section = _Section(rows, folder, prefixes[str(experiment)], list(formats))
        blocks += [Heading(_title(rows))] * (len(prefixes) > 1) + section.blocks
        floats += section.floats
    whole_numbers = dict.fromkeys(["peak_bytes", "size", "passes", "candidates", "seed"], "Int64")
    tables.write_csv(measurements[_CSV_COLUMNS].astype(whole_numbers), folder / "measurements.csv")
    tables.write_text(folder / "report.tex", _LATEX_PAGE % "\n".join(floats))
    title = _title(measurements) if len(prefixes) == 1 else "A study"
    report = Report(title, [*blocks, Heading("Machine"), *provenance(measurements)])
    report.write_markdown(folder / "report.md")
    report.write_html(folder / "report.html")


class _Section:
    """One experiment's figures and tables. Making it writes their files."""

    def __init__(self, rows: pd.DataFrame, folder: Path, prefix: str, formats: list[str]) -> None:
        self._rows, self._folder, self._prefix, self._formats = rows, folder, prefix, formats
        self.blocks: list[Block] = [Text(f"{setting(rows)} {rows['caption'].iloc[-1]}".strip())]
        self.floats: list[str] = []  # for LaTeX
        has_seeds, baseline = (
            rows["seed"].nunique() > 1 and rows["swept"].iloc[0] != "seed",
            summaries.baseline_of(rows),
        )
        others = f" {summaries.OTHER_QUESTION} It answers another question than {baseline}."
        others *= bool(summaries.other_questions(rows))

        self._figure("time", rows)
        caption = "Seconds: the median of the runs" + ", in geometric mean over the seeds of generated data" * has_seeds
        caption += ", ± half the range from the fastest run to the slowest. The best is bold." + others
        self._table("time", summaries.times(rows), caption, summaries.values(rows, "seconds", ""))
        if rows["curve"].nunique() > 1:
            caption = f"Speed-up over {baseline}: its time divided by each other's, with the 95% interval over "
            caption += "the seeds, or the repeats where there is one seed." if has_seeds else "the repeats."
            self._table(
                "speedup", summaries.speedup_texts(rows), caption + others, summaries.speedups(rows), "Speed-up"
            )
        caption = "The data sets. A row's length is its number of items."
        self._table("datasets", summaries.data_sets(rows), caption, heading="Data sets")
        caption = "How the results of unlike questions overlap. Of algorithms with one answer, the first is named."
        self._table("overlap", summaries.overlap(rows), caption + " On the first seed." * has_seeds, heading="Overlap")
        self._table("counts", summaries.counts(rows), "The study's own numbers.", heading="Counts")
        for name, (column, _) in list(_FIGURES.items())[1:]:
            shown = rows[rows.groupby("curve")[column].transform("count") > 0] if name == "candidates" else rows
            if len(shown):
                self._figure(name, shown)
                self._table(name, summaries.values(shown, column), "", summaries.values(shown, column, ""))
        self.blocks += [self._heading("Algorithms"), Table(_algorithms(rows))]

    def _heading(self, text: str) -> Heading:
        return Heading(text, 3 if self._prefix else 2)

    def _figure(self, name: str, rows: pd.DataFrame) -> None:
        column, caption = _FIGURES[name]
        wishes = own if isinstance(own := rows["figure"].iloc[-1], dict) else {}
        figure = plots.draw(rows, column, wishes=wishes, style_order=list(self._rows["curve"]))
        png = plots.save(figure, self._folder / f"{self._prefix}{name}", self._formats, wishes)
        self.blocks += [self._heading(name.capitalize()), Picture(png, caption)]
        if name == "time":
            self._float("figure", rf"\includegraphics{{{png.stem}}}", caption)

    def _table(
        self, name: str, table: pd.DataFrame, caption: str, for_csv: pd.DataFrame | None = None, heading: str = ""
    ) -> None:
        if table.empty:
            return
        stem = f"{self._prefix}{name}"
        tables.write_csv(table if for_csv is None else for_csv, self._folder / f"{stem}.csv")
        tables.write_text(self._folder / f"{stem}.md", tables.to_markdown(table) + "\n")
        tables.write_text(self._folder / f"{stem}.tex", tables.to_latex(table) + "\n")
        self.blocks += [*[self._heading(heading)] * bool(heading), Table(table, caption)]
        if caption:
            self._float("table", rf"\input{{{stem}.tex}}", caption)

    def _float(self, kind: str, content: str, caption: str) -> None:
        body = rf"\centering\small\fitted{{{content}}}\caption{{{tables.escape_latex(caption)}}}"
        self.floats.append(rf"\begin{{{kind}}}[!htbp]{body}\end{{{kind}}}")


def verdict(measurements: pd.DataFrame) -> str:
    ended = measurements[measurements["status"] == Status.OK]
    agreeing, wrong = (int((ended["check"] == check).sum()) for check in (AGREES, DISAGREES))
    if ended.empty:
        return "No run ended, so no answer was checked."
    lost = f" {counted(len(measurements) - len(ended), 'point')} did not end." if len(ended) < len(measurements) else ""
    if agreeing == len(ended):
        return (f"All {agreeing} answers agree." if agreeing > 1 else "The answer agrees with the reference.") + lost
    counts = {"wrong": wrong, "agreeing": agreeing, "with nothing to compare": len(ended) - agreeing - wrong}
    return "Answers: " + ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) + f".{lost}"


def remarks(measurements: pd.DataFrame) -> list[str]:
    """Why points are missing, and whatever else limits the comparison."""
    lines, has_several = [], measurements["data"].nunique() > 1
    alike = measurements[measurements["message"] != ""].groupby(["curve", "panel", "status", "message"], sort=False)
    for (curve, panel, status, message), rows in alike:
        places = ", ".join(dict.fromkeys(map(point_name, rows["swept"], rows["x"])))
        lines.append(f"{curve}{f' on {panel}' * (has_several and bool(panel))} at {places}: {status}: {message}")
    if measurements["machine"].nunique() > 1:
        lines.append("The points were measured on unlike machines, so their times are not comparable.")
    is_unsteady = measurements["seconds_max"] > _UNSTEADY_FACTOR * measurements["seconds_min"]
    if is_unsteady.sum() > _UNSTEADY_SHARE * measurements["seconds"].count():
        lines.append(
            f"At {counted(is_unsteady.sum(), 'point')}, the slowest run took over {_UNSTEADY_FACTOR} times as long as "
            "the fastest. Was the machine busy?"
        )
    for _, rows in measurements.groupby("experiment", sort=False):
        baseline = summaries.baseline_of(rows)
        timed = rows[rows["status"] == Status.OK]
        if len(apart := timed["curve"][~timed["turn"].isin(rows["turn"][rows["curve"] == baseline])].unique()):
            lines.append(
                f"{', '.join(apart)} and {baseline} did not take turns at every point, so a drift of the machine "
                "between their runs is not in the intervals. For figures to publish, measure with --fresh."
            )
        if Form.ENCODED in (starts := set(rows["start"])) and starts - {Form.ENCODED, Form.PREPARED}:
            lines.append("Only some algorithms start from encoded data: the others' times include encoding it.")
    return list(dict.fromkeys(lines))


def setting(measurements: pd.DataFrame) -> str:
    def span(column: str) -> str:
        return " to ".join(f"{value:,}" for value in sorted({measurements[column].min(), measurements[column].max()}))

    task = " and ".join(measurements["task"].unique())
    return f"Finding {task} in {span('rows')} rows of {span('items')} items, at a minimum count of {span('min_count')}."


def verdict_blocks(measurements: pd.DataFrame, with_remarks: bool = True) -> list[Block]:
    how = "Each answer's digest is compared with that of all the frequent sets, filtered to the part that it claims."
    if by_size := ((measurements["checked_by"] == "size") & (measurements["check"] == AGREES)).sum():
        how += f" Of {counted(by_size, 'answer')}, only the size is compared."
    blocks: list[Block] = [Heading("Verdict"), Text(how, lead=verdict(measurements))]
    if wrong := disagreements(measurements):
        blocks.append(Code("\n".join(wrong)))
    if with_remarks and (lines := remarks(measurements)):
        blocks.append(Bullets(lines))
    return blocks


def _prefixes(experiments: Iterable[str]) -> dict[str, str]:
    """What the names of each experiment's files begin with: nothing, if it is the only one."""
    names = list(dict.fromkeys(experiments))
    words = [re.sub(r"[^a-z0-9]+", "-", name.split("/", 1)[-1].lower()).strip("-")[:60] for name in names]
    return {
        name: ""
        if len(names) == 1
        else f"{word}-"
        if word and words.count(word) == 1
        else f"{word}-{number}-".lstrip("-")
        for number, (name, word) in enumerate(zip(names, words, strict=True), 1)
    }


def _title(rows: pd.DataFrame) -> str:
    panels = list(panels_of(rows))
    data = panels[0] if len(panels) == 1 and panels[0] else ", ".join(rows["data"].unique())
    return str(rows["title"].iloc[-1] or f"Comparison on {data}")


def _algorithms(measurements: pd.DataFrame) -> pd.DataFrame:
    def describe(points: pd.DataFrame) -> dict[str, Any]:
        first, checks = points.iloc[0], set(points.loc[points["status"] == Status.OK, "check"])
        options = {name: value for name, value in first["options"].items() if value is not None}
        steady = [name for name in options if all(each.get(name) == options[name] for each in points["options"])]
        runs = points["runs"].dropna().map(len)
        return {
            "Algorithm": first["curve"],
            "Runs": first["algorithm"],
            "Returns": first["part"],
            "Starts from": _FORMS[first["start"]],
            "Options": ", ".join(f"{name}={options[name]}" for name in steady),
            "Repeats": " to ".join(map(str, sorted({runs.min(), runs.max()}))) if len(runs) else "",
            "Answers": DISAGREES if DISAGREES in checks else AGREES if checks == {AGREES} else "unchecked",
        }

    return pd.DataFrame([describe(points) for _, points in measurements.groupby("curve", sort=False)])
