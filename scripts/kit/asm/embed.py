"""The command line of scripts/embed-tables: tables as the C source of builtin_tables[]."""

import argparse
import contextlib
import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .assembler import ARCHITECTURES, assemble
from .errors import AsmError
from .script import Translator, section_applies
from .words import Line, decode, encode, keyword, split

BAD_INPUT = 2
BENCHMARKS = "benchmarks"
ALWAYS_A_FILE = -1
CODE_SUFFIX = ".bin"
# What a command that only names and encodes events can do without.
OMITTED_LINES = {"benchmark", "claim", "expect", "format", "model", "quantity", "relation"}
OMITTED_FIELDS = ("claim=", "desc=")


class Cache:
    """Machine code by its source, since the assembler is started once for each field."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        modules = sorted(Path(__file__).parent.glob("*.py"))
        self._version = b"".join(module.read_bytes() for module in modules)

    def assemble(self, source: str, architecture: str) -> bytes:
        key = hashlib.sha256(self._version + encode(f"{architecture}\n{source}"))
        path = self._folder / key.hexdigest()
        if not path.exists():
            self._folder.mkdir(exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}")
            unfinished.write_bytes(assemble(source, architecture))
            unfinished.replace(path)
        return path.read_bytes()

    def fill(self, tables: dict[Path, bytes], architecture: str) -> None:
        """Assembles in parallel. Mistakes are left for the translation, which knows their place."""
        sources: set[str] = set()

        def note(source: str, _: str) -> bytes:
            sources.add(source)
            return b""

        def attempt(source: str) -> None:
            with contextlib.suppress(AsmError):
                self.assemble(source, architecture)

        for path, content in tables.items():
            Translator(architecture, assembler=note).script(content, str(path))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(attempt, sources))


def _squeezed(line: Line) -> str:
    return ";".join(" ".join(word.typed for word in command) for command in line.commands)


def _compact(text: str, path: Path, architecture: str) -> str:
    """Leaves out what is for other architectures. Lines keep their numbers, for messages."""
    kept, applies = [], True
    for line in split(text):
        first = line.commands[0]
        if keyword(first) == "arch":
            names = {word.value.lower() for word in first[1:]}
            if not names or len(line.commands) > 1 or names - {"any", *ARCHITECTURES}:
                raise AsmError(f"{path}:{line.number}: 'arch' takes one or more of "
                               f"{', '.join(ARCHITECTURES)} and any")
            applies = section_applies(first, architecture)
        kept.append(_squeezed(line) if applies and keyword(first) != "arch" else "")
    return "\n".join(kept)


def entries(paths: list[Path], architecture: str, cache: Cache) -> dict[str, bytes]:
    tables = {path: path.read_bytes() for path in sorted(paths)}
    cache.fill(tables, architecture)
    translator = Translator(architecture, ALWAYS_A_FILE, cache.assemble)
    named = {}
    for path, content in tables.items():
        name = f"{BENCHMARKS}/{path.stem}" if path.parent.name == BENCHMARKS else path.stem
        text = decode(translator.script(content, str(path)))
        named[name] = encode(_compact(text, path, architecture))
    return {**named, **translator.files}


def _literal(content: bytes) -> str:
    """The content as adjacent C strings, one for each line."""
    escapes = [chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
               for byte in range(256)]
    return "\n".join(f'"{"".join(escapes[byte] for byte in line)}"'
                     for line in content.splitlines(True))


def events_only(content: bytes) -> bytes:
    """A compacted table without its claims, tests and descriptions."""
    lines = (line.commands[0] for line in split(decode(content)))
    return encode("\n".join(
        " ".join(word.typed for word in words if not word.typed.startswith(OMITTED_FIELDS))
        for words in lines if words and keyword(words) not in OMITTED_LINES))


def _bytes(content: bytes) -> str:
    return f'{{(const uint8_t *)""\n{_literal(content)}, {len(content)}}}'


def _row(name: str, content: bytes) -> str:
    if name.endswith(CODE_SUFFIX):
        return f'{{"{name}", .content = {_bytes(content)}}},'
    # Empty lines are all that is left of comments and layout. Code is named by its own hash.
    digest = hashlib.sha256(b"\n".join(filter(None, content.split(b"\n")))).hexdigest()
    return f'{{"{name}", {_bytes(content)}, {_bytes(events_only(content))}, 0x{digest[:16]}}},'


def c_source(named: dict[str, bytes]) -> str:
    rows = (_row(name, named[name]) for name in sorted(named, key=str.lower))
    return "\n".join(['#include "lib/tables/table.h"',
                      "const struct builtin_table builtin_tables[] = {", *rows, "};",
                      "const size_t builtin_count = ARRAY_SIZE(builtin_tables);", ""])


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/embed-tables",
        description="Writes tables as the C source of builtin_tables[]. Those in a folder named "
        f"{BENCHMARKS} keep that in their names, and each piece of their code is an entry too.")
    parser.add_argument("output", metavar="OUTPUT", type=Path)
    parser.add_argument("architecture", metavar="ARCH", choices=ARCHITECTURES,
                        help=", ".join(ARCHITECTURES))
    parser.add_argument("tables", metavar="TABLE", type=Path, nargs="+")
    options = parser.parse_args()
    try:
        cache = Cache(options.output.with_name("assembled"))
        options.output.write_text(c_source(entries(options.tables, options.architecture, cache)))
    except (AsmError, OSError) as error:
        print(f"scripts/embed-tables: {error}", file=sys.stderr)
        return BAD_INPUT
    return 0
