"""scripts/boot --run and --serial. The kit is the real one, in QEMU; the lines are made unkind."""

import contextlib
import fcntl
import json
import os
import pty
import select
import shlex
import signal
import subprocess
import termios
import threading
import time
import tty
from pathlib import Path

import pytest
from kit.boot import Boot, qemu
from kit.boot.request import ROOT

SCRIPT = ROOT / "scripts/boot"
STAT = "stat -e r500fa loop"
RUN = '{"type":"run","platform":"powerpc"}'


def emulator(folder, machine="bare", **options):
    """A shell's command line that boots a machine with no script, unless one is given."""
    folder = folder / "machine"
    folder.mkdir()
    request = Boot(machine, **{"script": b"", **options})
    command = qemu.command(qemu.method_of(request)(request, folder))
    return f"cd {shlex.quote(str(folder))} && exec {shlex.join(command)}"


def drive(folder, *arguments, **options):
    results = folder / "results.jsonl"
    done = subprocess.run([SCRIPT, "--results", results, "--timeout", "120", *arguments],
                          capture_output=True, text=True, timeout=300, **{"input": "", **options})
    lines = results.read_text().splitlines() if results.exists() else []
    done.records = [json.loads(line) for line in lines]
    done.commands = [each["text"] for each in done.records if each["type"] == "command"]
    return done


def unchanged(data):
    return data


@contextlib.contextmanager
def serial_line(command, to_kit=unchanged, from_kit=unchanged):
    """Gives a pseudo-terminal with that machine behind it. Each direction has a filter."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    machine = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               bufsize=0)
    stop = threading.Event()

    def relay():
        while not stop.is_set():
            readable = select.select([ours, machine.stdout], [], [], 0.05)[0]
            if ours in readable:
                machine.stdin.write(to_kit(os.read(ours, 4096)))
            if machine.stdout in readable:
                if not (data := machine.stdout.read(1024)):
                    return
                os.write(ours, from_kit(data))

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield theirs
    finally:
        stop.set()
        machine.kill()
        thread.join(10)
        machine.communicate()
        os.close(ours)
        os.close(theirs)


def says(*lines, then="exec sleep 600"):
    return f"printf '%s\\r\\n' {shlex.join(lines)}; {then}"


def is_alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def test_run_types_a_table_and_a_script_into_a_machine_with_no_firmware(tmp_path):
    table, script = tmp_path / "my.tbl", tmp_path / "script.txt"
    table.write_text('format 1\n# Two of them.\narch x86-64\nbenchmark two asm="\n nop\n nop"\n'
                     'arch ppc64le\nbenchmark two desc="2 × nop" asm="\n\tnop\n\tnop"\n')
    script.write_bytes("stat\t-e r500fa two # why\r\n\r\nnonsense\r\n".encode("utf-16"))
    done = drive(tmp_path, "--run", emulator(tmp_path), "--table", table, "--script", script)
    assert done.returncode == 2 and "scripts/boot:" not in done.stderr
    assert done.commands[-3:] == ["stat -e r500fa two", "nonsense", "poweroff"]
    assert [each["per_iteration"] for each in done.records if each["type"] == "count"] == [2]
    assert (done.records[0]["type"], done.records[-1]) == ("run", {"type": "end", "status": 2})
    assert "unknown command 'nonsense'" in done.stdout and '{"type":' not in done.stdout


def test_standard_input_reaches_the_prompt(tmp_path):
    done = drive(tmp_path, "--run", emulator(tmp_path, "pseries"), input=f"{STAT}\n")
    assert (done.returncode, done.commands) == (0, [STAT, "poweroff"])


@pytest.mark.parametrize("arguments, keys, status", [
    ((), "", 0), (("-c", "info"), "", 4), ((), "info\n", 4)])
def test_a_machine_that_ends_by_itself_runs_no_command_of_ours(tmp_path, arguments, keys, status):
    command = emulator(tmp_path, load_options=f"{STAT}; poweroff")
    done = drive(tmp_path, "--run", command, *arguments, input=keys)
    assert (done.returncode, done.commands) == (status, [STAT, "poweroff"])
    assert ("no command was typed" in done.stderr) == bool(status)


def test_a_machine_at_its_prompt_is_driven_again_and_again(tmp_path):
    with serial_line(emulator(tmp_path)) as line:
        device, found = os.ttyname(line), termios.tcgetattr(line)
        first = drive(tmp_path, "--serial", device, "--baud", "9600", "--stay", "-c", "nonsense")
        assert (first.returncode, first.records[-1]) == (2, {"type": "end", "status": 2})
        assert termios.tcgetattr(line) == found

        os.write(line, b"half a li")
        second = drive(tmp_path, "--serial", device, "--stay", "-c", STAT)
        assert (second.returncode, second.commands) == (0, ["records", STAT])
        assert second.records[0] == first.records[0]
        report = subprocess.run([ROOT / "scripts/report", tmp_path / "results.jsonl"],
                                capture_output=True, text=True)
        assert report.returncode == 0 and "incomplete" not in report.stdout + report.stderr

        last = drive(tmp_path, "--serial", device, "-c", "help")
        assert last.returncode == 2 and "also covers what ran before" in last.stderr


def test_a_kit_with_a_stick_is_asked_for_its_records(tmp_path):
    done = drive(tmp_path, "--run", emulator(tmp_path, "ovmf"), "-c", "validate")
    assert (done.returncode, done.commands) == (3, ["records", "validate", "poweroff"])
    kept = subprocess.run(["mtype", "-i", f"{tmp_path}/machine/stick.img@@1M",
                           "::pmukit/results/*.jsonl"], capture_output=True, check=True).stdout
    assert [json.loads(line) for line in kept.splitlines()] == done.records


def test_a_line_with_no_fifo_that_loses_and_changes_keys_runs_the_right_command(tmp_path):
    accidents = {ord("5"): b"", ord("l"): b"1", ord("p"): b"\xffp", ord("\r"): b""}

    def to_kit(data):
        return accidents.pop(data[0], data[:1])

    def from_kit(data):
        return data.replace(b"\r\n", b"\r\r\n\xff\x00").replace(b"> ", b"> \xfe")

    with serial_line(f"printf '\\377\\0\\33'; {emulator(tmp_path)}", to_kit, from_kit) as line:
        done = drive(tmp_path, "--serial", os.ttyname(line), "-c", STAT)
    assert not accidents
    assert (done.returncode, done.commands) == (0, [STAT, "poweroff"])


def test_a_line_that_never_echoes_right_runs_nothing(tmp_path):
    with serial_line(emulator(tmp_path), lambda data: data.replace(b"5", b"4")) as line:
        done = drive(tmp_path, "--serial", os.ttyname(line), "-c", STAT)
    assert (done.returncode, done.commands) == (4, [])
    assert "keeps echoing something else" in done.stderr


def test_a_slow_model_that_still_prints_is_not_stalled(tmp_path):
    slowly = says(RUN, then="for i in 1 2 3 4 5 6 7 8 9 10 11 12; do printf .; sleep 0.5; done; ")
    slowly += says("", '{"type":"end","status":0}')
    assert drive(tmp_path, "--timeout", "5", "--run", slowly).returncode == 0


@pytest.mark.parametrize("afterwards", ["exec sleep 600",
                                        r"while :; do printf '\0\377'; sleep 0.1; done"])
def test_a_stalled_model_is_a_time_out_that_shows_the_console(tmp_path, afterwards):
    command = says(RUN, then=f"printf 'last words'; {afterwards}")
    done = drive(tmp_path, "--timeout", "3", "--run", command)
    assert done.returncode == 4 and "printed nothing for 3 seconds" in done.stderr
    assert "last words" in done.stdout and done.records == [json.loads(RUN)]


@pytest.mark.parametrize("command, complaint", [
    (says(RUN, then="exit 7"), "the simulator ended with status 7"),
    (says(RUN, then="sleep 600 & kill -SEGV $$"), "was ended by signal 11"),
    (says(RUN, then="exit 0"), "the simulator hung up"),
    ("no-such-simulator", "ended with status 127"),
    (says("pmukit: halted with status 0: no tree"), "halted with status 0: no tree"),
    (says(RUN, "error: out of memory; the results so far are saved"), "out of memory"),
    (says("pmukit 0.1.0", RUN, "pmukit 0.1.0", RUN), "the machine was reset"),
    (says(RUN, '{"type":"done","status":\x011}', '{"type":"end","status":0}'), "arrived damaged"),
    (says(RUN, '{"ty\x01e":"done","status":1}', '{"type":"end","status":0}'), "arrived damaged"),
    (says(RUN, '{"type":"done","sta', '{"type":"end","status":0}'), "arrived damaged"),
    (says(RUN, 'error: no event {"type":"end","status":0}', then="exit 0"), "did not finish"),
])
def test_a_run_that_goes_wrong_is_never_a_status(tmp_path, command, complaint):
    done = drive(tmp_path, "--run", command)
    assert done.returncode == 4 and complaint in done.stderr


def test_records_that_stay_on_the_stick_still_give_the_status(tmp_path):
    done = drive(tmp_path, "--run", says("pmukit 0.1.0", "The results are saved. Status 1."))
    assert done.returncode == 1 and "on the machine's stick" in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_simulators_group_and_no_other(tmp_path, ending):
    results = tmp_path / "results.jsonl"
    command = (f"(trap 'echo > {tmp_path}/flushed; exit' TERM; sleep 600 & "
               f"{says(RUN, then='echo $!')}; wait) | cat")
    with (subprocess.Popen(["sleep", "600"]) as neighbour,
          subprocess.Popen(["env", "--default-signal", SCRIPT, "--run", command, "-c", "info",
                            "--results", results], stdout=subprocess.PIPE) as process):
        try:
            grandchild = int(process.stdout.readline())
            process.send_signal(ending)
            assert process.wait(60) == 128 + ending
            assert neighbour.poll() is None
        finally:
            neighbour.kill()
            process.kill()
    deadline = time.monotonic() + 30
    while is_alive(grandchild):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert (tmp_path / "flushed").exists() and results.read_text() == f"{RUN}\n"


def test_a_device_is_raw_while_in_use_and_put_back_after_ctrl_c():
    ours, theirs = pty.openpty()
    found = termios.tcgetattr(theirs)
    with subprocess.Popen(["env", "--default-signal", SCRIPT, "--serial", os.ttyname(theirs),
                           "--baud", "9600", "-c", "info", "--timeout", "60"]) as process:
        assert select.select([ours], [], [], 60)[0]  # it asks for the prompt
        mode = termios.tcgetattr(theirs)
        process.send_signal(signal.SIGINT)
    assert (mode[tty.IFLAG], mode[tty.LFLAG], mode[tty.OSPEED]) == (0, 0, termios.B9600)
    assert process.returncode == 130 and termios.tcgetattr(theirs) == found
    os.close(ours)
    os.close(theirs)


def test_a_device_that_is_in_use_or_unplugged(tmp_path):
    ours, theirs = pty.openpty()
    device = os.ttyname(theirs)
    fcntl.flock(theirs, fcntl.LOCK_EX)
    busy = drive(tmp_path, "--serial", device)
    assert busy.returncode == 2 and "another program is using" in busy.stderr
    fcntl.flock(theirs, fcntl.LOCK_UN)
    with subprocess.Popen([SCRIPT, "--serial", device, "-c", "info", "--timeout", "60"],
                          stderr=subprocess.PIPE, text=True) as process:
        assert select.select([ours], [], [], 60)[0]
        os.close(ours)
        assert f"{device} hung up" in process.stderr.read()
    assert process.returncode == 4
    os.close(theirs)


@pytest.mark.parametrize("arguments, complaint", [
    ([], "is required"),
    (["skx", "--run", "true"], "not allowed with"),
    (["--run", " "], "is empty"),
    (["--run", "true", "--file", "text"], "Give a table with --table"),
    (["--run", "true", "--defect", "noisy"], "--defect needs a MACHINE"),
    (["--run", "true", "--baud", "9600"], "--baud is for --serial"),
    (["--run", "true", "-c", "in\x15fo"], r"-c:1: '\x15' cannot be typed"),
    (["--run", "true", "--script", "latin1"], "the script:2: "),
    (["--run", "true", "--table", "absent"], "cannot read absent"),
    (["--run", "true", "--table", "text", "--results", "text"], "would be overwritten"),
    (["--run", f"printf '%s\\npmukit> ' '{RUN}'; sleep 600", "-c", "x" * 4097], "takes 4096"),
    (["skx", "--table", "text"], "is for --run and --serial"),
    (["--serial", "absent"], "cannot open absent"),
    (["--serial", "text"], "not a serial device"),
    (["--serial", "text", "--baud", "115000"], "not a standard baud rate"),
])
def test_bad_usage(tmp_path, arguments, complaint):
    (tmp_path / "text").write_text("info\n")
    (tmp_path / "latin1").write_bytes("info\nlist µops\n".encode("latin-1"))
    done = drive(tmp_path, *arguments, cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr
    assert (tmp_path / "text").read_text() == "info\n"
