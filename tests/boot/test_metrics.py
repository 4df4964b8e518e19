"""`stat -M` on the simulated machines."""

import pytest
from support import boot, pmukit

LINES = [
    'metric per-branch "instructions / branches" groups=mine',
    'metric taken "BR_INST_RETIRED.NEAR_TAKEN / branches" scale=100% groups=mine',
    'metric wide "r01c4 + r02c4 + r08c4 + r10c4 + r20c4 + r40c4 + r81d0 + r82d0 + r00c5"',
    'metric channels "source_count(UNC_M_CAS_COUNT.RD) / #num_packages"',
    'metric lines "UNC_M_CAS_COUNT.RD / MEM_INST_RETIRED.ALL_LOADS"',
]
GLOB = "stat -e instructions -M mine branch-*taken samples=1"
WIDE = "stat -M wide,taken branch-not-taken samples=1"
BOXES = "stat -M channels,lines stream-read samples=1"
SIZES = "stat -e instructions *-l1 pages=2 size=4K samples=1 iterations=64"
TOP_DOWNS = [f"stat -M TopdownL1,TopdownL2 {benchmark} samples=1"
             for benchmark in ("cache-l2", "branch-random")]
LEVEL_1 = ["frontend_bound", "bad_speculation", "backend_bound", "retiring"]


@pytest.fixture(scope="module")
def skx():
    return boot("skx", *LINES, GLOB, WIDE, BOXES, SIZES, *TOP_DOWNS)


def test_each_benchmark_of_a_glob_gets_counts_metrics_and_time(skx):
    stat = skx[GLOB]
    benchmarks = [time["benchmark"] for time in stat.of("time")]
    assert stat.status == 0 and {"branch-taken", "branch-not-taken"} <= set(benchmarks)
    for name in benchmarks:
        instructions, branches, taken = (
            stat.one("count", benchmark=name, event=event)
            for event in ("instructions", "branches", "BR_INST_RETIRED.NEAR_TAKEN"))
        assert [(metric["value"], metric["grade"], metric["one_pass"])
                for metric in stat.of("metric", benchmark=name)] == [
            (pytest.approx(instructions["value"] / branches["value"]), "claim", True),
            (pytest.approx(100 * taken["value"] / branches["value"]), "claim", True)]
        seconds = stat.one("time", benchmark=name)["seconds"]
        # The simulator's clock is the host's, whose noise may hide so short a run.
        assert instructions["per_second"] == (
            seconds and pytest.approx(instructions["value"] / seconds))
    assert stat.one("metric", name="taken", benchmark="branch-taken")["value"] == 100


def test_a_metric_that_no_pass_holds_says_so(skx):
    stat = skx[WIDE]
    wide = stat.one("metric", name="wide")
    assert not wide["one_pass"] and stat.one("metric", name="taken")["one_pass"]
    codes = {int(word[1:], 16) for word in LINES[2].split('"')[1].split(" + ")}
    assert wide["value"] == sum(count["value"] for count in stat.of("count")
                                if int(count["code"], 16) in codes) > 0


def test_the_boxes_of_all_sockets_are_added_up(skx):
    stat = skx[BOXES]
    assert stat.one("metric", name="channels")["value"] == 6
    reads = stat.one("count", scope="total")["value"]
    loads = stat.one("count", event="MEM_INST_RETIRED.ALL_LOADS")["value"]
    assert reads >= loads > 0
    assert stat.one("metric", name="lines")["value"] == pytest.approx(reads / loads, rel=0.01)


def test_a_size_goes_to_the_benchmarks_that_take_it(skx):
    assert skx[SIZES].status == 0
    assert {"cache-l1", "dtlb-load-4k-l1"} <= {time["benchmark"] for time in skx[SIZES].of("time")}


@pytest.mark.parametrize("machine", ["skx", "icx", "zen4"])
def test_top_down_shares_out_the_slots_and_finds_the_bottleneck(machine, request):
    run = request.getfixturevalue("skx") if machine == "skx" else boot(machine, *TOP_DOWNS)
    loads, branches = ({metric["name"].removeprefix("tma_"): metric["value"]
                        for metric in run[command].of("metric")} for command in TOP_DOWNS)
    assert loads["backend_bound"] > 80 and loads["bad_speculation"] < 1
    assert branches["bad_speculation"] > 5
    for shares in loads, branches:
        first = sum(shares[name] for name in LEVEL_1)
        # The metrics take several passes, and each run has a random pattern of its own.
        assert [first, sum(shares.values()) - first] == pytest.approx([100, 100], abs=3)
        assert all(-3 <= share <= 103 for share in shares.values()), shares


@pytest.mark.parametrize("model", ["power9", "power10"])
def test_powers_claims_have_the_benchmarks_that_another_build_assumes(model):
    own, stat = boot(model, "list unjudged", "stat -M ipc loop samples=1").commands[:2]
    assumed = {event["name"] for event in pmukit("list", "unjudged", "--model", model).of("event")}
    unforced = [event for event in own.of("event") if event["name"] not in assumed]
    assert len(own.of("event")) == len(assumed) + len(unforced)
    # The radix MMU has no 16M pages.
    assert all("16m" in event["claim"] for event in unforced)
    assert stat.one("metric")["value"] > 0
