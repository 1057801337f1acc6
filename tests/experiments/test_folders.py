"""No command replaces a file that it did not write."""

import shutil
import sys
from pathlib import Path

import pytest

import miners
from miners.experiments.cli import run
from miners.experiments.study.folders import publishing

FORMAT_1 = Path(__file__).with_name("format_1")


def publish(folder, files):
    with publishing(folder) as drafts:
        for name, text in files.items():
            (drafts / name).write_text(text)


def test_our_files_are_replaced_edited_ones_set_aside_and_others_refused(tmp_path):
    publish(tmp_path, {"a.md": "1", "b.md": "1"})
    (tmp_path / "b.md").write_text("with notes")
    publish(tmp_path, {"a.md": "2", "b.md": "2"})
    assert [(file.name, file.read_text()) for file in (tmp_path / "earlier/1").iterdir()] == [("b.md", "with notes")]
    (tmp_path / "a.svg").write_text("mine")
    with pytest.raises(miners.InputError, match=r"a\.svg is in the way"):
        publish(tmp_path, {"a.md": "3", "a.svg": "3"})
    assert [(tmp_path / name).read_text() for name in ("a.md", "b.md", "a.svg")] == ["2", "2", "mine"]


@pytest.mark.parametrize("command", [["reproduce", "figure4", "--quick"], ["speed", "scaling"]])
@pytest.mark.parametrize("journal", ["", (FORMAT_1 / "measurements.jsonl").read_text()])
def test_an_interrupted_comparison_does_not_make_a_readme_ours(command, journal, tmp_path, capsys):
    (tmp_path / "README.md").write_text("mine")
    (tmp_path / "measurements.unfinished.jsonl").write_text(journal)
    assert run([*command, "--out", str(tmp_path)]) == 1
    assert "README.md is in the way" in capsys.readouterr().err
    assert (tmp_path / "README.md").read_text() == "mine"


def test_plot_leaves_a_users_file_and_a_links_target_alone(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("miners.experiments.report.plots.save", lambda *_: Path(__file__))
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    (out / "time.csv").write_text("mine")
    assert run(["plot", str(out)]) == 1
    (out / "time.csv").rename(tmp_path / "mine.csv")
    (out / "time.csv").symlink_to(tmp_path / "mine.csv")
    assert run(["plot", str(out)]) == 1
    assert capsys.readouterr().err.count("time.csv is in the way") == 2
    assert (tmp_path / "mine.csv").read_text() == "mine"


@pytest.mark.parametrize("command", [["reproduce"], ["speed"], ["compare", "chess"]])
def test_windows_gets_one_line(command, tmp_path, monkeypatch, capsys):
    import miners.experiments.comparing
    import miners.experiments.papers.run  # noqa: F401 - libraries must not be imported under a false platform

    monkeypatch.setattr(sys, "platform", "win32")
    assert run([*command, "--out", str(tmp_path / "out")]) == 1
    assert capsys.readouterr().err == "miners: measuring needs Linux or macOS: on Windows, run it under WSL\n"
