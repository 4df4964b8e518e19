"""Runs build/pmukit-stepped, whose counters are those of stepper.c."""

import json
import os
import subprocess

from support import ROOT, split


def stepped(name, *arguments, trouble=""):
    result = subprocess.run([ROOT / "build/pmukit-stepped", name, "--json", *arguments],
                            timeout=300, capture_output=True,
                            env={**os.environ, "STEPPER_TROUBLE": trouble})
    command = split(json.loads(line) for line in result.stdout.splitlines())[0]
    assert result.returncode == command.status and not result.stderr
    return command
