"""Splits scripts and tables into commands and words, as the kit does."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

NEWLINE = re.compile(r"\r\n|\r|\n")
BLANKS = re.compile(r"[ \t\f\xa0]*(?:#[^\r\n]*)?")
# A quote that is never closed takes the rest of its line.
ON_ONE_LINE = r"""(?:"[^"\r\n]*"|'[^'\r\n]*'|[^ \t\f\xa0;"'\r\n]|["'][^\r\n]*)"""
WORD = re.compile(f"{ON_ONE_LINE}+")
LONG_FIELD = re.compile(rf"""[\w-]+=(?:(?:"[^"]*")+|(?:'[^']*')+){ON_ONE_LINE}*""")
QUOTED = re.compile(r'''"((?:[^"]|"")*)"|'((?:[^']|'')*)\'''')


@dataclass(frozen=True)
class Word:
    typed: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.typed)

    @property
    def value(self) -> str:
        return QUOTED.sub(lambda quoted: quoted[0][1:-1].replace(quoted[0][0] * 2, quoted[0][0]),
                          self.typed)

    @property
    def unclosed(self) -> bool:
        return bool(re.search("[\"']", QUOTED.sub("", self.typed)))


@dataclass(frozen=True)
class Line:
    """The commands of one line, or of several that a `benchmark` line's quoted value joins."""

    number: int
    start: int
    end: int  # before its line ending
    commands: list[list[Word]]


def keyword(command: list[Word]) -> str:
    return command[0].value.lower() if command else ""


def split(text: str) -> Iterator[Line]:
    start, position, number = 0, 0, 1
    commands: list[list[Word]] = [[]]
    while True:
        blanks = BLANKS.match(text, position)
        assert blanks
        position = blanks.end()
        may_be_long = keyword(commands[-1]) == "benchmark"
        if word := may_be_long and LONG_FIELD.match(text, position) or WORD.match(text, position):
            commands[-1].append(Word(word[0], position))
            position = word.end()
        elif text.startswith(";", position):
            commands.append([])
            position += 1
        else:
            yield Line(number, start, position, commands)
            if not (ending := NEWLINE.match(text, position)):
                return
            number += 1 + len(NEWLINE.findall(text, start, position))
            start = position = ending.end()
            commands = [[]]


def is_unfinished(text: str) -> bool:
    """Whether it ends inside a quoted value that may go on in the next line."""
    return any(keyword(command) == "benchmark" and command[-1].unclosed
               and re.match(r"""[\w-]+=["']""", command[-1].typed)
               for command in (line.commands[-1] for line in split(text)))


def decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    return content.decode("utf-8-sig", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
