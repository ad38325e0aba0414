"""Checks that dependencies run one way, and that only the kernels use vector intrinsics."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ may include itself and those before it.
LAYERS = (
    "base",
    "kernels",
    "numeric",
    "table",
    "csv",
    "xlsx",
    "formula",
    "design",
    "scan",
    "model",
    "estimators",
    "evaluate",
    "checks",
    "forecast",
    "jobs",
    "report",
    "remote",
)
# These see the library through include/ only.
FRONT_ENDS = ("cli", "python", "web", "examples")

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^">]+)')
INTRINSICS = re.compile(r"intrin\.h$|^arm_neon\.h$|^simde/")


def objection(folder: str, header: str) -> str | None:
    """Why a file in `folder`, a layer or a front end, may not include `header`."""
    layer = header.split("/")[0]
    if layer in ("..", "src"):
        return "name a header by its layer, as in base/arena.h"
    if INTRINSICS.search(header) and folder != "kernels":
        return "intrinsics belong in src/kernels/"
    if layer not in LAYERS:
        return None
    if folder == "web" and header == "base/system.h":  # which the browser's port implements
        return None
    if folder in FRONT_ENDS:
        return "front ends use the public headers only"
    if LAYERS.index(layer) > LAYERS.index(folder):
        return f"{layer}/ comes after {folder}/"
    return None


def faults(root: Path) -> Iterator[str]:
    folders = [root / name for name in FRONT_ENDS]
    for folder in sorted((root / "src").iterdir()):
        if folder.name in LAYERS:
            folders.append(folder)
        else:
            yield f"src/{folder.name} is not among the layers in tools/check_layers.py"
    for folder in folders:
        for file in sorted(folder.rglob("*.[ch]")):
            for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
                if (found := INCLUDE.match(line)) and (why := objection(folder.name, found[1])):
                    yield f"{file.relative_to(root)}:{number}: includes {found[1]}, but {why}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
