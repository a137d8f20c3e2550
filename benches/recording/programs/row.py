"""Prints one row of scripts/compare-validation's table: row.py LABEL REPORT DEFAULT_LOG HEURISTIC_LOG"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

# Two of validation's messages are the same hazard if these extra properties agree.
IDENTITY = re.compile(r"^(?:hazard_type|command|prior_command|access|prior_access) = .*$", re.MULTILINE)


def tally(counts: Iterable[int]) -> str:
    """How many distinct findings there are, and in brackets how often they occurred."""
    listed = list(counts)
    return f"{len(listed)} ({sum(listed)})" if listed else "0"


def validation_hazards(log: str) -> str:
    messages = re.split(r"^Validation ", Path(log).read_text(errors="replace"), flags=re.MULTILINE)
    hazards = (message for message in messages if message.startswith("Error: [ SYNC-HAZARD-"))
    return tally(Counter(tuple(IDENTITY.findall(message)) for message in hazards).values())


def main(label: str, report_file: str, default_log: str, heuristic_log: str) -> None:
    report = json.loads(Path(report_file).read_bytes())
    unseen = [cause.replace("_", " ") for cause, count in report["coverage"]["unseen"].items() if count]
    cells = [
        label,
        tally(hazard["count"] for hazard in report["hazards"] if hazard["certain"]),
        tally(hazard["count"] for hazard in report["hazards"] if not hazard["certain"]),
        tally(advice["count"] for advice in report["advice"]),
        "complete" if report["coverage"]["complete"] else f"lacks {', '.join(unseen) or 'some calls'}",
        validation_hazards(default_log),
        validation_hazards(heuristic_log),
    ]
    print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
