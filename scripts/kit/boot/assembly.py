"""The kit has no assembler, so scripts, tables and typed lines are assembled on the way in."""

import dataclasses
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..asm import AsmError, Translator, is_unfinished
from .errors import UsageError
from .request import Boot
from .stick import read_input


def assembled(boot: Boot, architecture: str, folder: Path) -> Boot:
    """The same request in terms that the kit understands. New files are made in `folder`."""
    translator = Translator(architecture)
    script = boot.autorun()
    try:
        load_options = boot.load_options and translator.line(boot.load_options)
        script = script and translator.script(script, "-c" if boot.commands else "--script")
        files = [_assembled_file(file, translator, folder) for file in boot.files]
    except AsmError as error:
        raise UsageError(str(error)) from error
    # Code is named by its hash, so a given file of that name is the same code.
    for name in sorted(translator.files.keys() - {file.name for file in files}):
        files.append(folder / name)
        files[-1].write_bytes(translator.files[name])
    return dataclasses.replace(boot, commands=(), script=script, load_options=load_options,
                               files=files)


def _assembled_file(file: Path, translator: Translator, folder: Path) -> Path:
    content = read_input(file)
    translated = translator.script(content, str(file))
    if translated == content and file.is_file():  # a pipe cannot be read again
        return file
    copy = Path(tempfile.mkdtemp(dir=folder), file.name)
    copy.write_bytes(translated)
    return copy


def assembled_lines(lines: Iterable[str], architecture: str) -> Iterator[str]:
    """For the prompt, when it is too late to add a file. A value of several lines gives one."""
    translator = Translator(architecture, longest_hex=sys.maxsize)
    remaining = iter(lines)
    for text in remaining:
        while is_unfinished(text) and (more := next(remaining, None)) is not None:
            text += f"\n{more}"
        try:
            yield translator.line(text).rstrip("\n")
        except AsmError as error:
            raise UsageError(str(error)) from error
