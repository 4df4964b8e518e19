"""A link is the machine's end of a session: QEMU, another simulator, or a serial line."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from .console import Console
from .outcome import Outcome

HALTED = "pmukit: halted with status "  # the last line on a machine that cannot power off


class LinkError(Exception):
    """The session adds the console to it."""


class Link(ABC):
    """Each is made with a stack, on which it puts whatever must be undone afterwards."""

    input: int
    output: int
    running = True
    # Whether the line loses no keys, so that they need not wait for their echo.
    lossless = False

    def __init__(self, console: Console) -> None:
        self.console = console

    @abstractmethod
    def check_time(self, since_start: float, since_output: float) -> None:
        """Raises LinkError once the time is up."""

    @abstractmethod
    def watch(self, since_output: float) -> bytes:
        """Called after each wait, with 0 if it brought output. Returns keys to type."""

    @abstractmethod
    def hung_up(self) -> None:
        """The console has ended."""

    @abstractmethod
    def lines_to_type(self, lines: Iterable[str]) -> Iterator[str]:
        """One for each prompt: these, and whatever must come before and after them."""

    @abstractmethod
    def record_lines(self) -> list[str]:
        """The records so far, as the kit wrote them."""

    @abstractmethod
    def outcome(self, seconds: float) -> Outcome:
        """Once there is no more to type. Raises LinkError or BootError unless all ended well."""

    def log(self) -> str:
        """What the machine has said elsewhere than on its console."""
        return ""
