"""Checks perf's metric syntax, so that one odd expression cannot make the kit refuse a table."""

import re

MAX_NESTING = 32
MAX_NUMBER = 1e299
FUNCTIONS = {"min": 2, "max": 2, "d_ratio": 2}
FUNCTIONS_OF_EVENTS = {"has_event", "source_count"}
INFIXES = set("|^&<>+-*/%")

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.:@?])"
NAME = r"(?:\\.|[\w.:?]|@(?:\\.|[^@\\ ])*@)+"
TOKEN = re.compile(rf"{NUMBER}|#?{NAME}|\S", re.ASCII)


class Malformed(Exception):
    pass


class Checker:
    def __init__(self, text: str) -> None:
        self.rest = TOKEN.findall(text)[::-1]

    def accept(self, *tokens: str) -> bool:
        found = bool(self.rest) and self.rest[-1].lower() in tokens
        if found:
            self.rest.pop()
        return found

    def require(self, token: str) -> None:
        if not self.accept(token):
            raise Malformed

    def word(self) -> str:
        if not self.rest or not re.fullmatch(rf"{NUMBER}|#?{NAME}", self.rest[-1], re.ASCII):
            raise Malformed
        return str(self.rest.pop().lower())

    def operand(self, depth: int) -> None:
        if depth > MAX_NESTING or self.accept("if", "else"):
            raise Malformed
        if self.accept("-"):
            self.operand(depth + 1)
        elif self.accept("("):
            self.conditional(depth + 1)
            self.require(")")
        else:
            word = self.word()
            if re.fullmatch(NUMBER, word) and float(word) > MAX_NUMBER:
                raise Malformed
            if self.accept("("):
                self.arguments(word, depth + 1)

    def arguments(self, function: str, depth: int) -> None:
        if function in FUNCTIONS_OF_EVENTS:
            self.word()
        elif function not in FUNCTIONS:
            raise Malformed
        for index in range(FUNCTIONS.get(function, 0)):
            if index:
                self.require(",")
            self.conditional(depth)
        self.require(")")

    def infixes(self, depth: int) -> None:
        self.operand(depth)
        while self.accept(*INFIXES):
            self.operand(depth)

    def conditional(self, depth: int) -> None:
        self.infixes(depth)
        if self.accept("if"):
            self.infixes(depth)
            self.require("else")
            self.conditional(depth + 1)


def is_well_formed(text: str) -> bool:
    checker = Checker(text)
    try:
        checker.conditional(0)
    except Malformed:
        return False
    return not checker.rest
