"""Catalogs and histories for the benchmarks, in their legacy form. The same arguments give the same data."""

import itertools
import json
import random

from toolwire import Conversation, ModelConfig, catalog, function_response, legacy, user_message
from toolwire.providers import AnthropicMessages, OpenAIResponses

CLAUDE, GPT = "claude-sonnet-4-5", "gpt-5.4"

_VERBS = "get list create update delete search export archive merge approve".split()
_SYLLABLES = "ba ce di fo gu ha ki lo mu ne pa qui ro sa te vi wo xa ye zu".split()
_COMMON = "the of a to for and in with by from that this is or when".split()
_WORDS = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)]
random.Random(0).shuffle(_WORDS)
_ZIPF = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))


def prose(rng, words):
    """Return text whose word frequencies fall off as those of real descriptions do."""
    chosen = rng.choices(_WORDS, cum_weights=_ZIPF, k=words)
    return " ".join(rng.choice(_COMMON) if rng.random() < 0.35 else word for word in chosen).capitalize() + "."


def tools(count, path=None):
    """Return `count` declarations, all but five deferred: generated, or those of a catalog file, repeated."""
    rng = random.Random(count)
    if path:
        given = [legacy.to_array(declaration) for declaration in catalog.load(path.read_bytes(), defer=False)]
        made = [
            tool | {"name": tool["name"] + (f"_{index // len(given)}" if index >= len(given) else "")}
            for index, tool in zip(range(count), itertools.cycle(given))
        ]
    else:
        made = [_tool(rng, index) for index in range(count)]
    return [tool | {"deferLoading": True} if index >= 5 else tool for index, tool in enumerate(made)]


def _tool(rng, index):
    properties = {word: _property(rng) for word in rng.sample(_WORDS[:300], rng.randint(1, 7))}
    return {
        "name": f"{rng.choice(_VERBS)}_{rng.choice(_WORDS)}_{index}",
        "description": prose(rng, rng.randint(8, 36)),
        "parameters": {"type": "object", "properties": properties, "required": list(properties)[:2]},
    }


def _property(rng):
    kinds = [
        {"type": "string"},
        {"type": "string"},
        {"type": "boolean", "default": False},
        {"type": "integer", "minimum": 1, "maximum": 100},
        {"type": "string", "enum": rng.sample(_WORDS[:300], 3)},
        {"type": "array", "items": {"type": "string"}},
    ]
    return {**rng.choice(kinds), "description": prose(rng, rng.randint(4, 14))}


def queries(declarations, count=50):
    rng = random.Random(1)
    return [" ".join(rng.choice(declarations)["description"].split()[:8]) or "tool" for _ in range(count)]


def rounds(count, declarations):
    """Return the texts of count/4 rounds: a prompt; reasoning, a search and a call; its result; an answer."""
    rng = random.Random(count)
    return [
        {
            "n": n,
            "prompt": prose(rng, 30),
            "thinking": prose(rng, 50),
            "signature": rng.randbytes(200).hex(),
            "query": prose(rng, 3),
            "tool": rng.choice(declarations[5:]),
            "arguments": {"id": rng.randint(1, 10**6), "note": prose(rng, 5)},
            "result": {"status": "ok", "rows": [{"id": row, "title": prose(rng, 6)} for row in range(3)]},
            "answer": prose(rng, 60),
        }
        for n in range(-(-count // 4))
    ]


def anthropic_blocks(turn, name):
    found = {
        "type": "tool_search_tool_search_result",
        "tool_references": [{"type": "tool_reference", "tool_name": name}],
    }
    search = f"srvtoolu_{turn['n']}"
    return [
        {"type": "thinking", "thinking": turn["thinking"], "signature": turn["signature"]},
        {"type": "server_tool_use", "id": search, "name": "tool_search_tool_bm25", "input": {"query": turn["query"]}},
        {"type": "tool_search_tool_result", "tool_use_id": search, "content": found},
        {"type": "tool_use", "id": f"toolu_{turn['n']}", "name": name, "input": turn["arguments"]},
    ]


def anthropic_response(count, declarations):
    blocks = [block for turn in rounds(count, declarations) for block in anthropic_blocks(turn, turn["tool"]["name"])]
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": CLAUDE,
        "content": blocks,
        "stop_reason": "tool_use",
        "usage": usage,
    }


def anthropic_events(count):
    rng = random.Random(count)
    deltas = [{"type": "text_delta", "text": prose(rng, 3)} for _ in range(count - 5)]
    return [
        {"type": "message_start", "message": anthropic_response(0, []) | {"stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": count}},
        {"type": "message_stop"},
    ]


def openai_items(turn, definition):
    n, name, hosted = turn["n"], definition["name"], {"call_id": None, "execution": "server", "status": "completed"}
    summary = [{"type": "summary_text", "text": turn["thinking"]}]
    call = {
        "call_id": f"call_{n}",
        "name": name,
        "namespace": name,
        "arguments": json.dumps(turn["arguments"], separators=(",", ":")),
    }
    return [
        {"type": "reasoning", "id": f"rs_{n}", "summary": summary, "encrypted_content": turn["signature"]},
        {"type": "tool_search_call", "id": f"tsc_{n}", "arguments": {"paths": [name]}, **hosted},
        {"type": "tool_search_output", "id": f"tso_{n}", "tools": [definition], **hosted},
        {"type": "function_call", "id": f"fc_{n}", "status": "completed", **call},
    ]


def history(count, declarations, api="anthropic"):
    """Return `count` messages as they come out of the provider's parser."""
    config = legacy.from_array(ModelConfig, {"functionDeclarations": declarations})
    provider = AnthropicMessages(CLAUDE, config) if api == "anthropic" else OpenAIResponses(GPT, config)
    listed = [tool for tool in provider.build_request([user_message("Hi")]).body["tools"] if "defer_loading" in tool]
    by_name = dict(zip((tool["name"] for tool in declarations[5:]), listed, strict=True))
    messages = []
    for turn in rounds(count, declarations):
        definition = by_name[turn["tool"]["name"]]
        if api == "anthropic":
            first = {"content": anthropic_blocks(turn, definition["name"]), "stop_reason": "tool_use"}
            last = {"content": [{"type": "text", "text": turn["answer"]}], "stop_reason": "end_turn"}
        else:
            text = [{"type": "output_text", "text": turn["answer"], "annotations": []}]
            first = {"output": openai_items(turn, definition)}
            last = {"output": [{"type": "message", "id": f"msg_{turn['n']}", "role": "assistant", "content": text}]}
        calling, answering = (provider.parse_response(response).candidates[0].message for response in (first, last))
        result = function_response(provider.pending_calls(calling)[0], turn["result"])
        messages += [user_message(turn["prompt"]), calling, user_message(result), answering]
    return Conversation(messages=[*messages[: count - 1], user_message("Go on.")])


def mcp_listing(declarations):
    empty = {"type": "object"}
    return {
        "tools": [
            {
                "name": f"{tool.get('namespace', '')}{tool['name']}",
                "description": tool["description"],
                "inputSchema": tool.get("parameters", empty),
            }
            for tool in declarations
        ]
    }
