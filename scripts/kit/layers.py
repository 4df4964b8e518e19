"""Checks a tree's includes against lib/layers.txt, for `make lint`."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LIST = "lib/layers.txt"
SIMULATOR = "tests/sim"
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')
SOURCES = (".c", ".h", ".S", ".inc")
PROJECT = ("arch", "efi", "lib", "tests")


def _part(path: Path) -> str:
    """Such as lib/base, tests/sim or arch."""
    return "/".join(path.parts[:2 if path.parts[0] in ("lib", "tests") else 1])


def _included(root: Path, file: Path, name: str, quoted: bool) -> Path | None:
    """The header's path in the tree, or None if it is the system's."""
    folders = [file.parent] if quoted else []
    if _part(file) == SIMULATOR:
        folders.append(Path(SIMULATOR))
    for folder in (*folders, Path()):
        path = Path(os.path.normpath(folder / name))
        if (root / path).is_file():
            return path
    return path if quoted and name.partition("/")[0] in PROJECT else None


def _may_include(source: str, target: str, layers: list[str]) -> bool:
    if source == target:
        return True
    if source in layers:
        return target in layers[:layers.index(source)]
    return source != SIMULATOR and target != "arch"


def complaints(root: Path) -> Iterator[str]:
    lines = (line.partition("#")[0].split() for line in (root / LIST).read_text().splitlines())
    layers = [f"lib/{words[0]}" for words in lines if words]
    for entry in sorted((root / "lib").iterdir()):
        if (entry.is_dir() or entry.suffix in SOURCES) and f"lib/{entry.name}" not in layers:
            yield f"lib/{entry.name}: it is in no layer that {LIST} lists"
    yield from (f"{LIST}: there is no folder {layer}"
                for layer in layers if not (root / layer).is_dir())
    files = (path.relative_to(root) for folder in (*layers, "efi", SIMULATOR)
             for path in sorted((root / folder).rglob("*")) if path.suffix in SOURCES)
    for file in files:
        for number, line in enumerate((root / file).read_text(errors="replace").split("\n"), 1):
            found = INCLUDE.match(line)
            header = _included(root, file, found[2], found[1] == '"') if found else None
            if header and not _may_include(_part(file), _part(header), layers):
                yield f"{file}:{number}: {_part(file)} may not include {_part(header)} ({header})"


if __name__ == "__main__":
    sys.exit("\n".join(complaints(Path())) or 0)
