"""Installing toolwire the way a user does: into a new environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def uv(*arguments):
    environment = {**os.environ, "UV_BUILD_CONSTRAINT": "requirements/build.txt"}
    subprocess.run([ROOT / ".tools/uv/bin/uv", "--quiet", *arguments], cwd=ROOT, env=environment, check=True)


def build_wheel(directory):
    """Build by way of the source distribution, so that a file missing from either shows."""
    uv("build", "--python", sys.executable, "--out-dir", directory)
    (wheel,) = directory.glob("*.whl")
    return wheel


def install(directory, *requirements):
    """Return the bin directory of a new environment with `requirements`, at the pinned versions."""
    uv("venv", "--python", sys.executable, directory)
    uv("pip", "install", "--python", directory, "--constraint", "requirements/service.txt", *requirements)
    return directory / "bin"


def shell(script, directory, programs=Path(sys.executable).parent):
    """Run a script in `directory` with `programs` first on the path."""
    environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, encoding="utf-8", timeout=600)


def output_of(script, *where):
    result = shell(script, *where)
    assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
    return result.stdout
