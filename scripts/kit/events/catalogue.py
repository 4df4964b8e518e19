"""Builds the whole catalogue: a table for each of perf's x86 and POWER models, and models.tbl."""

import lzma
import re
import tarfile
import tempfile
import zlib
from pathlib import Path

from . import BadInput, like, mapfile, relations, sources
from .convert import Converter
from .table import format_table

HEADING = "Part of the event catalogue, made by import-events from perf's lists."
INDEX = "models.tbl"
UNCORE = "-uncore.tbl"
METRICS = "-metrics.tbl"

ARCH_FOLDER = "tools/perf/pmu-events/arch"
MEMBER = re.compile(rf"(?:.*/)?{ARCH_FOLDER}/((?:x86|powerpc)/(?:\w[\w-]*/)?\w[\w.-]*)")


def is_tarball(path: Path) -> bool:
    return re.search(r"\.(tar(\.\w+)?|tgz)$", path.name) is not None


def mapfiles(folder: Path) -> list[Path]:
    """The mapfiles of a Linux tree, or of any folder on the way from there to arch/x86."""
    parts = ARCH_FOLDER.split("/")
    roots = [folder.joinpath(*parts[depth:]) for depth in range(len(parts) + 1)]
    places = [folder, *(root / arch for root in roots for arch in ("x86", "powerpc"))]
    return [place / "mapfile.csv" for place in places if (place / "mapfile.csv").is_file()]


def unpack(tarball: Path, folder: Path) -> None:
    try:
        with tarfile.open(tarball, "r|*") as archive:
            for member in archive:
                wanted = MEMBER.fullmatch(member.name)
                if wanted and member.isfile() and (stream := archive.extractfile(member)):
                    (folder / wanted[1]).parent.mkdir(parents=True, exist_ok=True)
                    (folder / wanted[1]).write_bytes(stream.read())
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError) as error:
        raise BadInput(f"{tarball}: cannot read the archive: {error}") from error


def read_tree(folder: Path, converter: Converter, tables: dict[str, str]) -> list[str]:
    """Adds each model's table to `tables`, and returns the lines for models.tbl."""
    models = [model for path in mapfiles(folder) for model in mapfile.read(path)]
    if not models:
        raise BadInput(f"{folder}: no mapfile.csv that lists x86 or POWER models")
    built_in = like.built_in_models()
    for model in models:
        if f"{model.name}.tbl" not in tables:
            if not model.folder.is_dir():
                raise BadInput(f"{model.folder}: mapfile.csv names this folder, but it is missing")
            listing = sources.read([model.folder])
            sections = converter.sections(listing, model.backend)
            for section in sections:
                section.rules += relations.derive(section.events, model.backend)
            tables[f"{model.name}.tbl"] = format_table(HEADING, sections)
            # In files of their own, which the kit reads only when it needs them.
            if metrics := converter.metric_sections(listing, sections):
                tables[model.name + METRICS] = format_table(HEADING, metrics)
            lines = built_in.get(model.name)
            if lines and (boxes := converter.box_sections(listing, lines)):
                tables[model.name + UNCORE] = format_table(HEADING, boxes)
    return [f"model {m.name} backend={m.backend} {cpus}" for m in models for cpus in m.cpus]


def build(trees: list[Path], converter: Converter) -> dict[str, str]:
    """The text of each file by name, with models.tbl last."""
    tables: dict[str, str] = {}
    index = [f"# {HEADING}", "format 1", ""]
    for tree in trees:
        if tree.is_dir():
            index += read_tree(tree, converter, tables)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            unpack(tree, Path(scratch))
            try:
                index += read_tree(Path(scratch), converter, tables)
            except BadInput as error:
                raise BadInput(str(error).replace(scratch, str(tree))) from error
    return tables | {INDEX: "\n".join(index) + "\n"}


def is_generated(path: Path) -> bool:
    """Whether this or events/build.mk wrote the file."""
    return path.read_bytes().startswith(b"# Part of the event catalogue")
