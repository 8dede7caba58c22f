"""Imports and commands, each in a new process."""

import compileall
import json
import subprocess
import sys
from pathlib import Path

import inputs

from toolwire import legacy

_IMPORTS = {
    "toolwire": "toolwire.providers",
    "pydantic-ai": "pydantic_ai",
    "LangChain": "langchain_anthropic, langchain_openai",
}
# A child starts with the peak memory of its parent, so a small process in between starts the real one.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(bool(status))
"""


def import_seconds(runs):
    def once(modules):
        code = f"import time; start = time.perf_counter(); import {modules}; print(time.perf_counter() - start)"
        return _numbers("-c", code)[0]

    compileall.compile_dir(Path(legacy.__file__).parents[1], quiet=1)  # As pip does on installing.
    return {name: min(once(modules) for _ in range(runs)) for name, modules in _IMPORTS.items()}


def measure(arguments, runs):
    """Return the least seconds and the peak MiB of a Python command line."""
    return min(_numbers("-c", _MEASURE, sys.executable, *arguments) for _ in range(runs))


def _numbers(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True)
    return [float(number) for number in done.stdout.split()]


def cases(catalogs, message_counts, folder):
    """Yield (command, size, our arguments, the arguments of a pydantic script that does the same or None)."""
    ours, theirs = ["-m", "toolwire"], Path(__file__).with_name("pydantic_models.py")
    config, listing, history = folder / "config.json", folder / "listing.json", folder / "history.json"
    request = [*ours, "request", config, history, "--model", inputs.CLAUDE]
    for size, declarations in catalogs.items():
        config.write_text(json.dumps({"functionDeclarations": declarations}))
        listing.write_text(json.dumps(inputs.mcp_listing(declarations)))
        history.write_text(legacy.to_json(inputs.history(50, declarations)), "utf-8")
        yield "convert tools", size, [*ours, "convert", config, "-t", "ModelConfig"], [theirs, "ModelConfig", config]
        yield "validate", size, [*ours, "validate", config, "-t", "ModelConfig"], None
        yield "import", size, [*ours, "import", listing], None
        yield "search", size, [*ours, "search", config, inputs.queries(declarations)[0]], None
        yield "inspect", size, [*ours, "inspect", config], None
        yield "request by tools", size, request, None
    config.write_text(json.dumps({"functionDeclarations": catalogs[1000]}))
    for count in message_counts:
        history.write_text(legacy.to_json(inputs.history(count, catalogs[1000])), "utf-8")
        convert = [*ours, "convert", history, "-t", "Conversation"]
        yield "convert messages", count, convert, [theirs, "Conversation", history]
        yield "request by messages", count, request, None
