"""Tables, plots and the speed page, from rows written for the test."""

import pandas as pd
import pytest

from miners.experiments.report import plots, tables
from miners.experiments.report.model import Code, Report, Table, Text
from miners.experiments.study.store import to_frame

AWKWARD = pd.DataFrame({"name": ["=1+1", "a|b_c *d* <e> $5 & 10%"], "count": [1234, 5], "share": [0.012345, None]})


def rows(*changes):
    usual = {"experiment": "e", "curve": "a", "swept": "support", "status": "ok", "check": "agrees", "time_cap": 6}
    usual |= {"machine": "one", "versions": {}, "date": "2020-01-01", "threads": 2, "size": 7, "x": 0}
    return to_frame(usual | change for change in changes)


@pytest.mark.parametrize(
    ("value", "text"), [(0.00012345, "0.000123"), (0.9996, "1.00"), (12.34, "12.3"), (12345.6, "12,346")]
)
def test_numbers_have_three_digits_and_no_exponent(value, text):
    assert tables.number(value) == text


def test_text_stays_text_in_every_kind_of_table(tmp_path):
    assert tables.to_markdown(AWKWARD).splitlines()[1:] == [
        "| --- | --: | --: |",
        r"| \=1+1 | 1,234 | 0.0123 |",
        r"| a\|b_c \*d\* \<e> \$5 & 10% | 5 |  |",
    ]
    assert r"a\textbar{}b\_c {*}d{*} \textless{}e\textgreater{} \$5 \& 10\% & 5 &  \\" in tables.to_latex(AWKWARD)
    assert "run -{}-fast" in tables.to_latex(pd.DataFrame({"name": ["run --fast"]}))
    tables.write_csv(AWKWARD, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text().splitlines()[:2] == ["name,count,share", "'=1+1,1234,0.012345"]


def test_both_renderings_hold_the_same_blocks(tmp_path):
    report = Report("<script>", [Text("# not a heading", lead="Lead."), Table(AWKWARD), Code("```\n</pre>")])
    report.write_markdown(tmp_path / "report.md")
    report.write_html(tmp_path / "report.html")
    markdown, page = (tmp_path / "report.md").read_text(), (tmp_path / "report.html").read_text()
    assert markdown.startswith("# \\<script>\n\n**Lead.** \\# not a heading")
    assert markdown.endswith("````text\n```\n</pre>\n````\n")
    assert "<script>" not in page and page.count("</pre>") == 1
    assert "1,234" in page and "1,234" in markdown


def test_a_plot_shows_capped_and_wrong_points_and_unlike_machines(tmp_path):
    measurements = rows(
        {"x": 0.2, "seconds": 1, "curve": "$a_$"},
        {"x": 0.1, "status": "timed out", "curve": "$a_$"},
        {"x": 0.2, "seconds": 2, "check": "disagrees", "curve": "_b", "machine": "another"},
    )
    figure = plots.draw(measurements)
    assert plots.save(figure, tmp_path / "time.1", ["pdf"]) == tmp_path / "time.1.png"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["$a_$", "_b", "wrong answer", "timed out"]
    assert "unlike machines" in figure.get_suptitle()
    assert figure.axes[0].xaxis_inverted()
    assert (tmp_path / "time.1.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("error")
def test_an_svg_keeps_a_title_that_the_font_lacks(tmp_path):
    plots.save(plots.draw(rows({"seconds": 1}), title="日本 <b> $a_$"), tmp_path / "time", ["svg"])
    assert ">日本 &lt;b&gt; $a_$</text>" in (tmp_path / "time.svg").read_text(encoding="utf-8")
