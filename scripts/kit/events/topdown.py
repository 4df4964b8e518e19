"""Top-down on general counters.

From Ice Lake on, perf's formulas read the PERF_METRICS register, which the kit does not program.
Intel's TMA_Metrics-full.csv (version 5.2) gives each of them a second form for that case. It is
the first with an event for each of the register's fields, and the slots for the sum of the four.
"""

import re

from .table import Event

SLOTS = "TOPDOWN.SLOTS"
FIELDS = {
    "retiring": ["UOPS_RETIRED.SLOTS"],
    "bad-spec": ["TOPDOWN.BAD_SPEC_SLOTS"],
    "fe-bound": ["IDQ_BUBBLES.CORE", "IDQ_UOPS_NOT_DELIVERED.CORE"],
    "be-bound": ["TOPDOWN.BACKEND_BOUND_SLOTS"],
    "heavy-ops": ["UOPS_RETIRED.HEAVY"],
    "br-mispredict": ["TOPDOWN.BR_MISPREDICT_SLOTS"],
    "mem-bound": ["TOPDOWN.MEMORY_BOUND_SLOTS"],
}
# The cycles in which nothing is delivered. Their counter mask is the width of the pipeline.
STARVED = ["IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE",
           "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"]

FIELD = r"(?<![\w.@])(?:cpu\w*@)?topdown((?:\\-[a-z]+)+)@?"
SUM_OF_FOUR = re.compile(rf"\({FIELD} \+ {FIELD} \+ {FIELD} \+ {FIELD}\)")
LEVEL_1 = {"retiring", "bad-spec", "fe-bound", "be-bound"}


def field_name(spelled: str) -> str:
    return spelled.replace("\\", "").lstrip("-")


def without_perf_metrics(expression: str, events: list[Event]) -> str | None:
    """The expression over these events, or None if one that it would need is not among them."""
    if not re.search(FIELD, expression):
        return expression
    usable = {event.name.upper(): event for event in events if not event.unsupported}
    forms = {field: name for field, names in FIELDS.items() for name in names if name in usable}
    for name in STARVED:
        if name in usable and (width := usable[name].terms.get("cmask")):
            forms["fetch-lat"] = f"({width} * {name})"

    def slots(match: re.Match[str]) -> str:
        whole = SLOTS in usable and set(map(field_name, match.groups())) == LEVEL_1
        return SLOTS if whole else match[0]

    expression = SUM_OF_FOUR.sub(slots, expression)
    expression = re.sub(FIELD, lambda match: forms.get(field_name(match[1]), match[0]), expression)
    return None if re.search(FIELD, expression) else expression
