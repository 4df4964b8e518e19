"""Assembly to raw machine code."""

import re
import struct
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .errors import AsmError
from .i386 import narrow
from .macros import expand

SECONDS = 60

X86_NOPS = [bytes.fromhex(nop) for nop in (
    "90", "6690", "0f1f00", "0f1f4000", "0f1f440000", "660f1f440000", "0f1f8000000000",
    "0f1f840000000000", "660f1f840000000000", "662e0f1f840000000000")]


def _x86_nop(size: int) -> bytes:
    if not 1 <= size <= 15:
        raise AsmError(f"'|{size}': a NOP has 1 to 15 bytes")
    return X86_NOPS[min(size, len(X86_NOPS)) - 1].rjust(size, b"\x66")


def _power_nop(size: int) -> bytes:
    if size != 4:
        raise AsmError(f"'|{size}': a NOP has 4 bytes on POWER")
    return bytes.fromhex("00000060")


def _intel_syntax(source: str) -> str:
    return f".intel_syntax noprefix\n{source}"


def _intel_syntax_32(source: str) -> str:
    """.code32 keeps the object file in the one format that is read below."""
    return f".code32\n{_intel_syntax(narrow(source))}"


def _power_registers(source: str) -> str:
    """Manuals and disassemblers write r3 where clang wants %r3 or 3."""
    return re.sub(r"(?<![%\w.])(?:r|f|vs?)\d{1,2}\b", r"%\g<0>", source)


@dataclass(frozen=True)
class Architecture:
    options: tuple[str, ...]
    prepare: Callable[[str], str]
    nop: Callable[[int], bytes]


ARCHITECTURES = {
    "x86-64": Architecture(("--target=x86_64-linux-gnu",), _intel_syntax, _x86_nop),
    "i386": Architecture(("--target=x86_64-linux-gnu",), _intel_syntax_32, _x86_nop),
    "ppc64le": Architecture(("--target=powerpc64le-linux-gnu", "-mcpu=power10"),
                            _power_registers, _power_nop),
}


def assemble(source: str, architecture: str = "x86-64") -> bytes:
    chosen = ARCHITECTURES[architecture]
    # Text copied from a web page often has no-break spaces.
    text = chosen.prepare(expand(source.replace("\xa0", " "), chosen.nop)) + "\n"
    with tempfile.TemporaryDirectory(prefix="pmukit-") as folder:
        output = Path(folder, "code.o")
        try:
            result = subprocess.run(
                ["clang", *chosen.options, "-x", "assembler", "-c", "-o", output, "-"],
                input=text, errors="surrogateescape", capture_output=True, timeout=SECONDS)
        except FileNotFoundError as error:
            raise AsmError("clang is missing; `make deps` installs it") from error
        except subprocess.TimeoutExpired as error:
            raise AsmError(f"clang had not finished after {SECONDS} s") from error
        if result.returncode:
            raise AsmError(_first_error(result.stderr))
        return _text_section(output.read_bytes())


def _first_error(complaints: str) -> str:
    """clang gives a message, the line, and a caret under the place."""
    found = re.search(r"error: (.*)(?:\n(.*)\n(\s*)\^)?", complaints)
    if not found:
        return f"clang failed: {' '.join(complaints.split())}"
    if found[2] is None:
        return found[1]
    start = found[2].rfind(";", 0, len(found[3])) + 1
    return f"{found[1]} in '{found[2][start:].partition(';')[0].strip()}'"


def _text_section(elf: bytes) -> bytes:
    """Refuses code that is not complete in itself: nothing links it, or loads other sections."""
    table, = struct.unpack_from("<Q", elf, 0x28)
    count, names_index = struct.unpack_from("<HH", elf, 0x3c)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * i) for i in range(count)]

    def string(offset: int) -> str:
        start = headers[names_index][1] + offset
        return elf[start:elf.index(0, start)].decode(errors="replace")

    sections = {string(name): elf[start:start + size] for name, start, size in headers if size}
    if ".rela.text" in sections:
        symbol, = struct.unpack_from("<12xI", sections[".rela.text"])
        name, section = struct.unpack_from("<I2xH", sections[".symtab"], 24 * symbol)
        if symbol and not section:
            raise AsmError(f"'{string(name)}' is neither a register nor a label of this code")
        raise AsmError("the code needs an absolute address or another section; reach a label "
                       "relative to the instruction, as in 'lea rax, [rip + label]'")
    if others := sections.keys() - {".text", ".symtab", ".strtab"}:
        raise AsmError(f"only .text is run, but the code has {min(others)} too")
    return sections.get(".text", b"")
