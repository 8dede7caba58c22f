"""Test any program against the conformance cases. docs/conformance.md describes the protocol."""

from __future__ import annotations

import argparse
import base64
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import text_format
from google.protobuf.message import DecodeError

import toolwire

CASES = Path(__file__).parent / "cases"

_CONVERSIONS = [
    ("binary", "binary"),
    ("binary", "protojson"),
    ("protojson", "binary"),
    ("binary", "legacy"),
    ("legacy", "binary"),
    ("legacy", "legacy"),
]


class Check(NamedTuple):
    name: str
    request: dict[str, Any]
    expected: dict[str, Any]  # {"error": true}, {"value": ...}, or a type with one of its forms.


def read_cases() -> list[dict[str, Any]]:
    return [case for path in sorted(CASES.glob("*.json")) for case in json.loads(path.read_bytes())]


def checks_of(case: dict[str, Any]) -> Iterator[Check]:
    """Yield a case's one exchange, or the conversions between the forms that it lists."""
    if "request" in case:
        yield Check(case["id"], case["request"], case["expect"])
        return
    for source, target in _CONVERSIONS:
        if source in case and target in case:
            text = json.dumps(case[source]) if source == "protojson" else case[source]
            request = {"op": "convert", "type": case["type"], "from": source, "to": target, "input": text}
            yield Check(f"{case['id']}/{source}-to-{target}", request, {"type": case["type"], target: case[target]})


def run(command: list[str], checks: list[Check], timeout: float) -> list[str]:
    """Return a description of each check that the client fails.

    Raises:
        OSError, subprocess.SubprocessError, ValueError: The client did not start, finish or answer once a request.
    """
    requests = "".join(json.dumps(check.request) + "\n" for check in checks).encode()
    answers = subprocess.run(command, input=requests, stdout=subprocess.PIPE, timeout=timeout, check=True).stdout
    lines = answers.splitlines()
    if len(lines) != len(checks):
        raise ValueError(f"it wrote {len(lines)} lines for {len(checks)} requests")
    return [
        f"{check.name}: {fault}" for check, line in zip(checks, lines, strict=True) if (fault := judge(check, line))
    ]


def judge(check: Check, line: bytes) -> str:
    """Return what is wrong with an answer, or "" if nothing is."""
    try:
        answer = json.loads(line)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or list(answer) not in (["output"], ["error"]):
        return f'expected {{"output": ...}} or {{"error": ...}}, got {line[:200]!r}'
    if "error" in check.expected:
        return "" if "error" in answer else "accepted input that must be refused"
    if "error" in answer:
        return f"refused: {answer['error']}"
    (form,) = check.expected.keys() - {"type"}
    expected = json.dumps(check.expected[form]) if form == "protojson" else check.expected[form]
    try:
        wanted, got = (_comparable(output, form, check) for output in (expected, answer["output"]))
    except (ValueError, TypeError, DecodeError) as error:
        return f"the output is not readable as {form}: {error}"
    return "" if got == wanted else f"wrong output\n  expected {wanted}\n  got      {got}"


def _comparable(output: Any, form: str, check: Check) -> str:
    """Return an output without the differences that its form allows."""
    if form == "value":
        return json.dumps(output)
    if form == "legacy":
        return _respelled(output)
    if form == "protojson":
        return json.dumps(json.loads(output, parse_int=float), sort_keys=True)
    message = getattr(toolwire, check.expected["type"]).FromString(base64.b64decode(output, validate=True))
    if check.request.get("from") == "legacy":
        _respell_json_fields(message)
    # The text is for the reader of a failure. The bytes decide, as only they show every unknown field exactly.
    text = text_format.MessageToString(message, as_one_line=True, print_unknown_fields=True)
    return f"{text} ({message.SerializeToString(deterministic=True).hex()})"


def _respelled(text: str) -> str:
    """Drop differences of layout and escapes. Key order, big integers and 1 against 1.0 still count."""
    return json.dumps(json.loads(text))


def _respell_json_fields(message: Any) -> None:
    """Free-form values that were cut out of a legacy document compare by value."""
    for field, value in message.ListFields():
        if field.name.endswith("_json"):
            if isinstance(value, str):
                setattr(message, field.name, _respelled(value))
            else:
                value[:] = [_respelled(member) for member in value]
        elif field.name == "payload" and value.Unpack(payload := toolwire.JsonPayload()):
            _respell_json_fields(payload)
            value.value = payload.SerializeToString()
        elif field.message_type:
            for member in [value] if hasattr(value, "ListFields") else value:
                _respell_json_fields(member)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-legacy", action="store_true", help="the client does not implement legacy JSON")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for the whole run (default: 120)")
    parser.add_argument("command", nargs="+", help="the client and its arguments, after --")
    options = parser.parse_args()

    checks = [check for case in read_cases() for check in checks_of(case)]
    if not checks:
        parser.error(f"no cases in {CASES}")
    if options.without_legacy:
        checks = [check for check in checks if "legacy" not in (check.request.get("from"), check.request.get("to"))]
    print("Forms: binary, ProtoJSON" + (" (not legacy JSON)" if options.without_legacy else ", legacy JSON"))
    try:
        failures = run(options.command, checks, options.timeout)
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        print(f"FAIL the client: {error}")
        return 1
    for failure in failures:
        print(f"FAIL {failure}")
    print(f"{len(checks) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
