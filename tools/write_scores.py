"""Puts the scores of a conformance run into docs/compatibility.md.

REF tests/conformance --json run.json
python tools/write_scores.py run.json
"""

import json
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "compatibility.md"
HEAD = "| Suite | Entries that pass | Share | Those that fail |\n|---|---|---|---|\n"


def main(run: str) -> None:
    rows = ""
    for suite, score in json.loads(Path(run).read_text())["suites"].items():
        failing = [f"`{name}`" for name, tally in score["by_entry"].items() if tally["failed"]]
        listed = ", ".join(failing) if suite != "messages" else f"{len(failing)} word it otherwise"
        passed = f"{score['entries_passed']} of {score['entries']}"
        rows += f"| `{suite}` | {passed} | {score['fraction']:.1%} | {listed} |\n"
    text, count = re.subn(re.escape(HEAD) + r"(\|.*\n)*", lambda _: HEAD + rows, PAGE.read_text())
    if count != 1:
        sys.exit(f"{PAGE} has no table of scores")
    PAGE.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
