"""Prints the licence notices of the crates that synclab links for a target.

    python3 scripts/notices.py x86_64-pc-windows-gnu

It fails for a crate whose licence it has no text for.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

ROOT = Path(__file__).resolve().parent.parent
NOTICE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Boost's licence asks for no notice in copies that are only machine code.
WITHOUT_NOTICE = "BSL-1.0"


class Crate(TypedDict):
    name: str
    version: str
    license: str | None
    authors: list[str]
    manifest_path: str


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout.decode()


def linked_crates(target: str) -> list[Crate]:
    tree = cargo("tree", "--package=synclab", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    crates: list[Crate] = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}"))["packages"]
    return [crate for crate in crates if (crate["name"], f"v{crate['version']}") in linked]


def standard_text(crate: Crate) -> str:
    """For a crate that is published without its licence's file."""
    licence = crate["license"] or ""
    if "Apache-2.0" in licence:
        return (ROOT / "LICENSE-APACHE").read_text()
    if licence == "MIT":
        holders = ", ".join(crate["authors"]) or f"The {crate['name']} contributors"
        return (ROOT / "LICENSE-MIT").read_text().replace("The synclab contributors", holders)
    if licence == WITHOUT_NOTICE:
        return "Under the Boost Software License 1.0: https://www.boost.org/LICENSE_1_0.txt"
    sys.exit(f"error: {crate['name']} has no licence file, and there is no text for `{licence}`")


def texts_of(crate: Crate) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    named = [path for path in sorted(folder.iterdir()) if NOTICE_NAME.search(path.name)]
    files = [file for path in named for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    # egui's fonts each have a licence of their own, and so has a C library that a crate holds.
    bundled = sorted({*folder.glob("fonts/*.txt"), *folder.glob("*/LICENSE")} - set(files))
    texts = [file.read_text(errors="replace") for file in files + bundled]
    return texts if files else [standard_text(crate), *texts]


def main(target: str) -> None:
    users: dict[str, list[str]] = {}
    for crate in linked_crates(target):
        for text in texts_of(crate):
            users.setdefault(text.strip("\n"), []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    print("The Rust crates in synclab. Each text follows the names of the crates that it is for.")
    for text, crates in users.items():
        print("", "=" * 80, *crates, "-" * 80, text, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
