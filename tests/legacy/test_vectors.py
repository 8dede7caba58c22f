import json
from pathlib import Path

import pytest

import toolwire
from toolwire import Message, ModelConfig, ModelMetadata, ModelRequirements, ToolwireError, legacy, requirements

FOLDER = Path(__file__).parents[1] / "conformance" / "legacy"


def cases(*names):
    lines = [line for name in names for line in (FOLDER / f"{name}.jsonl").read_text("utf-8").split("\n") if line]
    return [json.loads(line) for line in lines]


def each(found):
    return pytest.mark.parametrize("case", found, ids=lambda case: case["id"])


def ordered(text):
    """Parse JSON so that key order counts and true is not 1. PHP writes the float 1.0 as 1."""
    return json.loads(
        text.replace("true", "7.7e7").replace("false", "7.7e8"), object_pairs_hook=lambda pairs: ("object", pairs)
    )


def through_binary(case):
    cls = getattr(toolwire, case["type"])
    return legacy.to_json(cls.FromString(legacy.from_json(cls, case["input"]).SerializeToString()))


PHP = cases("dto", "releases")
DIFFERENCES = {case["id"]: case for case in cases("differences")}
OURS = [{"type": case["type"], "input": case["input"], **DIFFERENCES[case["id"]]} for case in PHP if "quirk" in case]
OURS += cases("additions")


@each([case for case in PHP if "quirk" not in case and "error" not in case])
def test_writes_what_php_writes(case):
    assert ordered(through_binary(case)) == ordered(case["json"])
    message = legacy.from_array(getattr(toolwire, case["type"]), json.loads(case["to_array"]))
    assert ordered(json.dumps(legacy.to_array(message))) == ordered(case["json"])


@each([case for case in PHP if "quirk" not in case and "error" in case])
def test_refuses_what_php_refuses(case):
    with pytest.raises(ToolwireError, match=r"^\$"):
        legacy.from_json(getattr(toolwire, case["type"]), case["input"])


@each([case for case in OURS if "json" in case])
def test_writes_its_own_frozen_text(case):
    assert through_binary(case) == case["json"]


@each([case for case in OURS if "error_path" in case])
def test_refuses_at_the_frozen_path(case):
    with pytest.raises(ToolwireError) as raised:
        legacy.from_json(getattr(toolwire, case["type"]), case["input"])
    assert raised.value.path == case["error_path"]


@each([case for case in cases("requirements") if "quirk" not in case])
def test_derives_what_php_derives(case):
    messages = [legacy.from_array(Message, message) for message in case["messages"]]
    required = requirements.derive(case["capability"], messages, legacy.from_array(ModelConfig, case["config"]))
    # PHP's array form has [] for an empty output schema.
    expected = case["requirements"].replace('"outputSchema","value":[]', '"outputSchema","value":{}')
    assert ordered(legacy.to_json(required)) == ordered(expected)


@each(cases("matching"))
def test_matches_as_php_does_except_in_its_quirks(case):
    required = legacy.from_array(ModelRequirements, case["requirements"])
    met = not requirements.unmet(required, legacy.from_array(ModelMetadata, case["model"]))
    assert met == (case["met"] != ("quirk" in case))
