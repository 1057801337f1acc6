"""Every example in the README and the manual is run, and every link between the pages is followed.

A page's blocks run in order in one empty folder, its Python blocks in one script. A block with a title is written to
a file of that name. What cannot run in a test, such as `make reproduce`, is shown in a `text` block.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from miners.datasets import CATALOGUE

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def name_of(path):
    return str(path.relative_to(ROOT))


def as_statement(language, title, code):
    if title:
        return f"__import__('pathlib').Path({title!r}).write_text({code!r})"
    if language == "sh":
        return f"__import__('subprocess').run(['bash', '-euc', {code!r}], check=True)"
    return code if language == "python" else ""


def script_of(page):
    return "\n".join(filter(None, (as_statement(*block) for block in BLOCK.findall(page.read_text()))))


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=name_of)
def test_the_examples_run(page, tmp_path, request):
    script = script_of(page)
    if any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w.-])", script) for name in CATALOGUE):
        request.getfixturevalue("mirror")
    if re.search(r"pyfim|rusket|mlxtend|efficient.apriori", script):
        pytest.importorskip("fim", reason="needs the peers: make peers")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
