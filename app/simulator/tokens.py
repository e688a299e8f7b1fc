"""Splits SOQL into tokens, and reads them in order."""

import re
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from app.simulator.faults import ApiError

T = TypeVar("T")

DATETIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,3})?(?:Z|[+-]\d\d:?\d\d)")
NUMBER = re.compile(r"-?\d{1,18}(?:\.\d+)?")
STRING = re.compile(r"'(?:[^'\\\n]|\\.)*'")
_TOKEN = re.compile(rf"{STRING.pattern}|{DATETIME.pattern}|{NUMBER.pattern}|[\w.]+|[<>!]=|<>|\S")


def malformed(message: str) -> ApiError:
    return ApiError("MALFORMED_QUERY", message)


class Tokens:
    def __init__(self, soql: str) -> None:
        self._tokens: deque[str] = deque(_TOKEN.findall(soql))

    def peek(self) -> str:
        """The next token in capitals, or "" at the end."""
        return self._tokens[0].upper() if self._tokens else ""

    def take(self) -> str:
        if not self._tokens:
            raise self.unexpected()
        return self._tokens.popleft()

    def accept(self, *words: str) -> bool:
        """Skip these words if they come next."""
        if [self._tokens[n].upper() for n in range(min(len(words), len(self._tokens)))] != list(words):
            return False
        for _ in words:
            self._tokens.popleft()
        return True

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.unexpected()

    def one_of(self, default: str, other: str) -> str:
        return next((choice for choice in (default, other) if self.accept(*choice.split())), default)

    def integer(self) -> int:
        if not (self.peek().isdecimal() and NUMBER.fullmatch(self.peek())):
            raise self.unexpected()
        return int(self.take())

    def several(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def unexpected(self) -> ApiError:
        return malformed(f"unexpected token: '{self._tokens[0] if self._tokens else '<EOF>'}'")
