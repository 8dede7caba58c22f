import random
import re

import pytest

import randomness
from toolwire import ModelConfig, ToolwireError, user_message
from toolwire.providers import AnthropicMessages, OpenAIResponses


def config_of(tools, **fields):
    declarations = [{"namespace": namespace, "name": name, "defer_loading": True} for namespace, name in tools]
    return ModelConfig(function_declarations=declarations, **fields)


def wire_names(tools, **fields):
    """Return the name that Anthropic is told for each tool, having checked that a call of it maps back."""
    api = AnthropicMessages("claude-sonnet-4-5", config_of(tools, **fields))
    names = [tool["name"] for tool in api.build_request([user_message("Hi")]).body["tools"] if "input_schema" in tool]
    content = [{"type": "tool_use", "id": "c", "name": name, "input": {}} for name in names]
    message = api.parse_response({"content": content, "stop_reason": "tool_use"}).candidates[0].message
    assert [(call.namespace, call.name) for call in api.pending_calls(message)] == tools
    assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in names)
    return names


def test_illegal_long_and_colliding_names_stay_distinct():
    names = ["a/b", "a.b", "a_b", "a/b/c/d", "x" * 79 + "1", "x" * 79 + "2", "1" + "x" * 79, "", "查询", "订单", "a\n"]
    assert len(set(wire_names([("", name) for name in names]))) == len(names)


def test_the_spellings_are_frozen():
    tools = [("", "wpab__core__get-info"), ("crm", "get"), ("", "uber.ride")]
    assert wire_names(tools) == ["wpab__core__get-info", "crm--get", "uber_ride--8b9e973eb5"]


def test_adding_a_tool_renames_no_other_even_under_its_wire_name():
    for seed in randomness.seeds(40):
        rng = random.Random(seed)
        words = ["".join(rng.choices(["a", "-", "_", ".", "0123456789"], k=rng.randrange(4))) for _ in range(12)]
        tools = list(dict.fromkeys(zip(words[::2], words[1::2], strict=True)))
        tools = list(dict.fromkeys(tools + [("", name) for name in wire_names(tools)]))
        assert wire_names(tools) == [wire_names([tool])[0] for tool in tools]


def test_names_that_the_request_needs_are_avoided():
    names = ["search_tools", "web_search", "tool_search_tool_bm25"]
    assert set(wire_names([("", name) for name in names], web_search={})).isdisjoint(names)
    assert wire_names([("", "web_search")]) == ["web_search"]


def test_openai_namespaces_are_legal_and_map_back():
    tools = [("web", "run"), ("my crm", "a.b"), ("crm", "crm"), ("", "crm"), ("", "lone")]
    api = OpenAIResponses("gpt-5.4", config_of(tools))
    entries = api.build_request([user_message("Hi")]).body["tools"][:-1]
    pairs = [(entry["name"], entry.get("tools", [entry])[0]["name"]) for entry in entries]
    assert len({namespace for namespace, _ in pairs} - {"web"}) == len(tools)
    output = [
        {"type": "function_call", "call_id": "c", "namespace": namespace, "name": name} for namespace, name in pairs
    ]
    calls = api.pending_calls(api.parse_response({"output": output}).candidates[0].message)
    assert [(call.namespace, call.name) for call in calls] == tools


def test_duplicates_in_a_config_are_named():
    with pytest.raises(ToolwireError, match=r'duplicate tools: "crm\.get"'):
        wire_names([("crm", "get"), ("", "get"), ("crm", "get")])
