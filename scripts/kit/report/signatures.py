"""Which signatures differ, between two runs or between two events."""

from collections.abc import Iterator
from dataclasses import dataclass

from .model import RESOLUTION, Run, Signature

# A slope that scatters within a run moves further from boot to boot, with the clock's rate and the
# place of pages in memory. It must move by so many spreads, this share and this floor together.
SPREADS = 2
SHARE = 0.1
FLOOR = 0.05

# Slopes that are all below this are too faint to call two events alike.
LEAST_PEAK = 0.1


def _excess(one: Signature, other: Signature, benchmark: str) -> float:
    """The difference on a benchmark, as a multiple of what noise may make it; 0 if one lacks it."""
    first, second = one.slopes.get(benchmark), other.slopes.get(benchmark)
    if first is None or second is None or first == second:
        return 0
    larger = max(abs(first), abs(second))
    spread = abs(one.spreads.get(benchmark, 0)) + abs(other.spreads.get(benchmark, 0))
    noise = SPREADS * spread + SHARE * larger + FLOOR if spread else RESOLUTION * max(1, larger)
    return abs(first - second) / noise


def differences(one: Signature, other: Signature) -> list[str]:
    """The benchmarks on which they differ by more than noise, the clearest first."""
    excesses = {benchmark: _excess(one, other, benchmark) for benchmark in one.slopes}
    return sorted((benchmark for benchmark in excesses if excesses[benchmark] > 1),
                  key=lambda benchmark: -excesses[benchmark])


def _alike(one: Signature, other: Signature) -> bool:
    def benchmarks() -> Iterator[str]:
        yield from (one.peak, other.peak)  # where unlike events mostly differ
        yield from one.slopes

    return (one.subject.socket == other.subject.socket and one.peak in other.slopes
            and all(_excess(one, other, benchmark) <= 1 for benchmark in benchmarks()))


@dataclass(frozen=True)
class Survey:
    """A run's signatures, each event once."""

    moving: list[Signature]
    still: list[Signature]  # on every CPU
    twins: list[list[Signature]]  # events with one signature; those of most encodings first

    @property
    def total(self) -> int:
        return len(self.moving) + len(self.still)


def _twins(moving: list[Signature]) -> list[list[Signature]]:
    groups: list[list[Signature]] = []
    for signature in moving:
        if abs(signature.slopes[signature.peak]) < LEAST_PEAK:
            continue
        for group in groups:
            if _alike(group[0], signature):
                group.append(signature)
                break
        else:
            groups.append([signature])

    def is_news(group: list[Signature]) -> bool:
        """Events with one claim must agree."""
        claims = {signature.subject.claim for signature in group}
        return len(group) > 1 and (len(claims) > 1 or claims == {""})

    return sorted(filter(is_news, groups), key=lambda group: -encodings(group))


def encodings(signatures: list[Signature]) -> int:
    return len({signature.encoding for signature in signatures})


def survey(run: Run) -> Survey:
    events: dict[str, Signature] = {}
    for signature in run.signatures:
        held = events.get(signature.subject.event)
        if signature.slopes and (not held or (signature.moves and not held.moves)):
            events[signature.subject.event] = signature
    moving = [signature for signature in events.values() if signature.moves]
    return Survey(moving, [signature for signature in events.values() if not signature.moves],
                  _twins(moving))


def names(signatures: list[Signature]) -> list[str]:
    return [signature.subject.event for signature in signatures]
