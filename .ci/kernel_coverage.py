"""After `make test-uncompiled`: list the lines of compiled functions that did not run. Fail if a function never did."""

import ast
import sys
from pathlib import Path

from coverage import Coverage

COMPILED = {"kernel", "helper"}
# It reads CPython's memory, which only compiled code can do. A plain path runs in its place.
COMPILED_ONLY = Path("miners/inputs/objects.py")

coverage = Coverage()
coverage.load()
n_statements, n_missed, never_run = 0, 0, []
for path in sorted({*Path("miners").rglob("*.py"), *Path("datasets").rglob("*.py")} - {COMPILED_ONLY}):
    _, statements, _, missed, _ = coverage.analysis2(str(path))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.FunctionDef) and COMPILED & set(map(ast.unparse, node.decorator_list)):
            body = set(range(node.body[0].lineno, (node.end_lineno or 0) + 1)).intersection(statements)
            lines = sorted(body.intersection(missed))
            n_statements, n_missed = n_statements + len(body), n_missed + len(lines)
            if lines:
                print(f"{path}: {node.name} missed {', '.join(map(str, lines))}")
            if len(lines) == len(body):
                never_run.append(node.name)
print(f"{n_statements - n_missed:,} of {n_statements:,} statements in compiled functions ran as plain Python.")
if never_run:
    sys.exit(f"No test marked `uncompiled` runs {', '.join(never_run)}.")
