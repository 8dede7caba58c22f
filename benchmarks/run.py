"""Time every feature beside its peers, and print Markdown tables. Run with `make bench ARGS=...`."""

import argparse
import gc
import platform
import tempfile
import time
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import inputs
import library
import processes

TOOL_COUNTS, MESSAGE_COUNTS = (10, 1000, 10_000), (20, 200, 2000)
HEADING = ("Sizes in", "ms", "Growth", "Peer's time over ours")


def best_seconds(works, budget):
    """Return each work's least CPU time. They take turns, so that a busy machine slows all alike."""
    best, rounds, deadline = [float("inf")] * len(works), 0, time.perf_counter() + budget
    while rounds < 5 or time.perf_counter() < deadline:
        for index, work in enumerate(works):
            gc.collect()
            for _ in range(2):  # The first run also refills the processor's caches.
                start = time.process_time()
                work()
                best[index] = min(best[index], time.process_time() - start)
        rounds += 1
    return best


def milliseconds(seconds):
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def table(heading, rows):
    print(f"\n| {' | '.join(heading)} |\n|{' --- |' * len(heading)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def summary(name, runs):
    """Return a row from a feature's runs, one for each size: (size, our seconds, {peer: its seconds})."""
    ratios = [f"{peer} {' / '.join(f'{others[peer] / ours:.1f}' for _, ours, others in runs)}" for peer in runs[0][2]]
    return [
        name,
        "tools" if runs[0][0] == TOOL_COUNTS[0] else "messages",
        " / ".join(milliseconds(ours) for _, ours, _ in runs),
        f"{runs[-1][1] / runs[-2][1]:.1f}",
        "; ".join(ratios),
    ]


def time_library(catalogs, wanted, budget):
    runs = defaultdict(list)
    for feature, size, ours, others in library.cases(catalogs, MESSAGE_COUNTS):
        if wanted.lower() in feature.lower():
            gc.collect()
            gc.freeze()  # Collections then cost what the work allocates, not what the peers imported.
            mine, *theirs = best_seconds([ours, *others.values()], budget)
            runs[feature].append((size, mine, dict(zip(others, theirs, strict=True))))
    table(("Library", *HEADING), [summary(feature, found) for feature, found in runs.items()])


def time_processes(catalogs):
    table(("Import", "ms"), [(name, milliseconds(seconds)) for name, seconds in processes.import_seconds(7).items()])
    runs, peaks = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for command, size, ours, other in processes.cases(catalogs, MESSAGE_COUNTS, Path(folder)):
            seconds, memory = processes.measure(ours, 5)
            runs[command].append((size, seconds, {"pydantic": processes.measure(other, 5)[0]} if other else {}))
            peaks[command].append(f"{memory:.0f}")
    rows = [[*summary(command, found), " / ".join(peaks[command])] for command, found in runs.items()]
    table(("Command", *HEADING, "Peak MiB"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalog", type=Path, help="a listing to take the tools from, in place of generated ones")
    parser.add_argument("--only", default="", help="time only library features with this in their name, or 'commands'")
    parser.add_argument("--seconds", type=float, default=1.0, help="how long to repeat each case (default: 1)")
    arguments = parser.parse_args()
    catalogs = {count: inputs.tools(count, arguments.catalog) for count in TOOL_COUNTS}
    packages = "protobuf msgspec pydantic pydantic-ai-slim langchain-core bm25s".split()
    print(f"Python {platform.python_version()};", ", ".join(f"{name} {version(name)}" for name in packages))
    if arguments.only != "commands":
        time_library(catalogs, arguments.only, arguments.seconds)
    if arguments.only in ("", "commands"):
        time_processes(catalogs)


if __name__ == "__main__":
    main()
