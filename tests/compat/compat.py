"""Runs the scripts in inputs/ with the programs of any built tree.

results/ holds what release 0.1.0 (commit ff99279) made of them. To add a script, build that
commit and run `python3 tests/compat/compat.py TREE NAME`. Never record with a later build.
"""

import subprocess
import sys
from pathlib import Path

INPUTS = Path(__file__).resolve().with_name("inputs")
RESULTS = INPUTS.with_name("results")
# Each script's machine. None is the Linux program, with commands that touch no hardware.
MACHINES = {"describe": "skx", "count": "skx", "validate": "skx", "search": "skl", "linux": None}


def run(tree, name, output):
    if MACHINES[name] is None:
        result = subprocess.run([tree / "build/pmukit", "source", "--json", f"{name}.txt"],
                                cwd=INPUTS, capture_output=True, timeout=120)
        output.write_bytes(result.stdout)
    else:
        files = [f"--file={file.name}" for file in sorted(INPUTS.iterdir())]
        result = subprocess.run([tree / "scripts/boot", MACHINES[name], "--script", f"{name}.txt",
                                 *files, "--results", output, "--timeout", "300"],
                                cwd=INPUTS, stdin=subprocess.DEVNULL, capture_output=True)
    complaints = [line for line in result.stderr.splitlines() if b": note: " not in line]
    assert result.returncode in range(4) and not complaints, result.stderr


if __name__ == "__main__":
    for script in sys.argv[2:]:
        run(Path(sys.argv[1]).resolve(), script, RESULTS / f"{script}.jsonl")
