"""Users' benchmarks, claims and relations in build/pmukit, counted by stepper.c."""

import json
import signal
import subprocess

import pytest
from stepping import stepped
from support import ROOT, pmukit, split

TABLE = """\
quantity  hops exact default=0 desc="short jumps"
quantity  fillers exact default=0
benchmark hop asm="jmp 1f; ud2; 1:"
expect    hop hops=1
benchmark fill hex=90
expect    fill fillers=1
event     MY.HOPS event=0xc2 claim=hops
event     MY.ALL  event=0xc0 claim=hops
event     MY.TWICE event=0xc0 claim=hops+2*fillers
relation  my-bound "branches <= instructions"
relation  my-equation "branches = instructions"
relation  my-idle "r11 = r12"
relation  my-foreign "branches = NO.SUCH_EVENT"
"""


def write(folder, content):
    """Stepping through the built-in benchmarks takes minutes, so they are put out of the way."""
    listed = pmukit("list", "benchmarks").of("benchmark")
    path = folder / "my.tbl"
    path.write_text("".join(f"benchmark {benchmark['name']} hex=90 for=uncore\n"
                            for benchmark in listed) + content)
    return path


def stat(folder, fields):
    (folder / "my.tbl").write_text(f"benchmark mine {fields}\n")
    return stepped("stat", "-e", "instructions,branches", "mine", "iterations=16", "--table",
                   folder / "my.tbl")


@pytest.mark.parametrize("fields, instructions, branches", [
    ("hex=9090", 2, 0),
    ('asm_init="mov ebx, 3" asm="mov ecx, ebx; 1: dec ecx; jnz 1b"', 7, 3),
    ('loops asm="\n  0: nop  # one\n     dec r15; jnz 0b"', 3, 1),
    ('like=branch-jump desc="a copy"', 5, 4),
    ('loops layout=tlb level=1 asm="0: mov rdi, [rdi]; dec r15; jnz 0b"', 3, 1),
    ('asm="mov eax, ss; mov ds, ax; std; xor esp, esp"', 4, 0),
])
def test_stat_counts_a_user_s_benchmark(tmp_path, fields, instructions, branches):
    command = stat(tmp_path, fields)
    assert command.status == 0, command.said()
    assert [set(count["samples"]) for count in command.of("count")] == [{instructions}, {branches}]


@pytest.mark.parametrize("fields, wanted", [
    ('asm="nop; mov rax, [0]"', {"vector": signal.SIGSEGV, "offset": 1, "address": "0x0"}),
    ("hex=90 hex_init=0f0b", {"vector": signal.SIGILL, "offset": 0}),
    ("hex=ebfe", {"name": "deadline"}),
])
def test_a_benchmark_that_faults_is_a_message(tmp_path, fields, wanted):
    command = stat(tmp_path, fields)
    assert command.status == 1 and command.of("fault", **wanted) and not command.of("count")
    assert "benchmark 'mine'" in command.said("error")


@pytest.fixture(scope="module")
def validation(tmp_path_factory):
    return stepped("validate", "MY.*", "my-*", "--table",
                   write(tmp_path_factory.mktemp("table"), TABLE))


def test_claims_are_judged_and_diagnosed(validation):
    assert validation.verdicts() == {"MY.HOPS": "pass", "MY.ALL": "fail", "MY.TWICE": "fail"}
    assert validation.failed()["MY.ALL"] == {"fill"} and validation.status == 1
    said = {record["event"]: record["text"] for record in validation.of("diagnosis")}
    assert "counts too much: also fillers" in said["MY.ALL"]
    assert "it counts hops+fillers" in said["MY.TWICE"]


def test_relations_are_judged(validation):
    assert {record["name"]: record["verdict"] for record in validation.of("relation")} == {
        "my-bound": "pass", "my-equation": "fail", "my-idle": "inconclusive", "my-foreign": "skip"}
    assert validation.one("relation", name="my-equation").items() >= {
        "text": "branches = instructions", "reason": "on fill"}.items()


def test_validate_goes_on_without_a_benchmark_that_faults(tmp_path):
    table = write(tmp_path, TABLE.replace("fill hex=90", "fill hex=0f0b"))
    command = stepped("validate", "MY.HOPS", "--table", table)
    assert command.status == 1 and command.one("fault")["vector"] == signal.SIGILL
    assert command.one("check", benchmark="hop")["verdict"] == "pass"
    assert command.verdicts() == {"MY.HOPS": "inconclusive"}
    assert "fillers could not be ruled out" in command.one("verdict")["reason"]


def test_the_lines_of_a_script_form_one_table(tmp_path):
    (tmp_path / "run.txt").write_text("""\
quantity hops exact default=0
benchmark hop hex=eb0
benchmark hop hex=eb0090
expect hop hops=1 instrucions=2
expect hop hops=1
event MY.HOPS event=0xc2 claim=2*hops
list MY.HOPS
stat -e instructions,MY.HOPS hop iterations=16
""")
    result = subprocess.run([ROOT / "build/pmukit-stepped", "source", "--json", "run.txt"],
                            cwd=tmp_path, capture_output=True, timeout=120)
    *_, listed, counted = commands = split(map(json.loads, result.stdout.splitlines()))
    assert [(error["file"], error["line"]) for command in commands
            for error in command.of("error")] == [("run.txt", 2), ("run.txt", 4)]
    assert listed.one("event")["claim"] == "2*hops"
    assert [set(count["samples"]) for count in counted.of("count")] == [{2}, {1}]
