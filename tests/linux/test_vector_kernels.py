"""The vector integer benchmarks, stepped on this machine's processor."""

import re

import pytest
from stepping import stepped
from support import ROOT

NAMES = re.findall(r"^benchmark (\S+)", (ROOT / "benchmarks/81-amd-vector.tbl").read_text(), re.M)
# Instructions in one iteration, read off the code. Every other benchmark has one.
MIXTURES = {"int-avx2": 30, "int-avx512": 11}


@pytest.mark.parametrize("benchmark", NAMES)
def test_the_processor_runs_it(benchmark):
    with open("/proc/cpuinfo") as cpuinfo:
        flags = next(line for line in cpuinfo if line.startswith("flags")).split()
    if not {"aes", "avx512vl" if "512" in benchmark else "avx2"} <= set(flags):
        pytest.skip("this processor lacks the instructions")
    stat = stepped("stat", "-e", "instructions", benchmark, "iterations=8", "samples=1")
    assert stat.status == 0, stat.said()
    assert [count["per_iteration"] for count in stat.of("count")] == [MIXTURES.get(benchmark, 1)]
