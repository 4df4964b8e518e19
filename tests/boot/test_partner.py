"""Benchmarks with a partner CPU, and privileged benchmarks."""

import pytest
from support import boot

# It ends only if another CPU stores to the line meanwhile.
ECHO = ('benchmark echo loops layout=placed partner={} state=contended asm="'
        '0: mov dword ptr [rsi - 256], 1; 1: pause; cmp dword ptr [rsi - 256], 0; jne 1b;'
        ' dec r15; jnz 0b"')
SHORT = "iterations=64 samples=2"
MISSES = f"stat -e instructions,MEM_LOAD_RETIRED.L2_MISS {{}} {SHORT}"
FAR = f"stat -e BR_INST_RETIRED.FAR_BRANCH {{}} {SHORT}"
ECHOES = ["stat -e instructions echo iterations=1 samples=1" + cpu for cpu in ("", " --cpu 1")]
REMOTE = ["placed-load-remote", "placed-load-remote-clean", "placed-load-remote-modified --cpu 1"]
TRAPS = ["interrupt", "interrupt --cpu 1", "exception"]
RINGS = ("validate --claim far-branches=r40c4:u --claim far-branches=r40c4:k"
         " --claim loads-from-local-memory=r01d3")
USER = "stat -e instructions:u tlb-flush-page"


def rates(command):
    assert command.status == 0
    return [count["value"] / 64 for count in command.of("count")]


@pytest.fixture(scope="module")
def skx():
    return boot("skx", ECHO.format("remote"), *ECHOES, *map(MISSES.format, REMOTE),
                MISSES.format("placed-load-peer-clean"), *map(FAR.format, TRAPS), USER)


@pytest.mark.parametrize("command", ECHOES)
def test_the_partner_runs_at_the_same_time_whichever_cpu_measures(skx, command):
    assert skx[command].status == 0 and skx[command].one("count")["value"] is not None


@pytest.mark.parametrize("benchmark", REMOTE)
def test_every_load_from_another_socket_misses_l2(skx, benchmark):
    assert rates(skx[MISSES.format(benchmark)]) == [7, 1]


def test_a_cpu_of_another_socket_is_no_peer(skx):
    command = skx[MISSES.format("placed-load-peer-clean")]
    assert command.status == 3 and "no other core that shares L3" in command.said("error")


@pytest.mark.parametrize("benchmark", TRAPS)
def test_a_handler_returns_once_in_each_iteration(skx, benchmark):
    assert rates(skx[FAR.format(benchmark)]) in ([1], [2])


def test_privileged_code_is_not_run_in_user_mode(skx):
    assert skx[USER].status == 3 and "privileged" in skx[USER].said("error")


def test_a_sibling_thread_is_no_partner():
    command = MISSES.format("placed-load-peer-clean")
    assert "no other core that shares L3" in boot("skl", command)[command].said("error")


def test_one_socket_has_a_peer_and_local_memory():
    peer, local = MISSES.format("placed-load-peer-modified"), MISSES.format("placed-load-local")
    run = boot("icx", peer, local, RINGS)
    assert rates(run[peer]) == rates(run[local]) == [7, 1]
    assert run[RINGS].verdicts() == {"r40c4:u": "pass", "r40c4:k": "pass", "r01d3": "pass"}
    assert "loads-from-remote-memory" in str(run[RINGS].one("verdict", event="r01d3"))
    assert not run[RINGS].of("check", benchmark="interrupt", event="r40c4:u")
    assert run[RINGS].one("check", benchmark="interrupt", event="r40c4:k")["verdict"] == "pass"
