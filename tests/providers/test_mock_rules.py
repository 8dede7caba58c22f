"""Each rule of the mocks fires, so that a request which they accept means something."""

import anthropic
import openai
import pytest

from mock_providers import Habits, MockChat, MockMessages, MockResponses, Refusal
from mock_providers.clients import resource
from mock_providers.messages_rules import BINDING_BETA

OBJECT = {"type": "object", "properties": {}}
USER = {"role": "user", "content": "Use refund."}
MARKER = {"cache_control": {"type": "ephemeral"}}


def broken_rule(mock, body, headers=None):
    try:
        mock.respond(body, headers)
    except Refusal as refusal:
        return refusal.rule
    return None


def without(value, key):
    return {name: member for name, member in value.items() if name != key}


def cases(*rows):
    return pytest.mark.parametrize(("rule", "changes"), rows, ids=[row[0] or "accepted" for row in rows])


FUNCTION = {"type": "function", "name": "refund", "description": "Does refund.", "parameters": OBJECT}
DEFERRED = FUNCTION | {"defer_loading": True}
HOSTED = {"type": "tool_search"}
SPACE = {"type": "namespace", "name": "crm", "description": "", "tools": [DEFERRED]}
CALL = {"type": "function_call", "call_id": "c", "name": "refund", "namespace": "refund", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c", "output": "ok"}
SEARCH = {"type": "tool_search_call", "call_id": "s", "execution": "client", "arguments": {}}
FOUND = {
    "type": "tool_search_output",
    "call_id": "s",
    "execution": "client",
    "status": "completed",
    "tools": [DEFERRED],
}
RESPONSES = {"model": "gpt-5.4", "input": [USER], "tools": [DEFERRED, HOSTED]}


@cases(
    (None, {"input": [USER, SEARCH, FOUND, CALL, OUTPUT]}),
    (None, {"model": "gpt-6-astra", "tools": [SPACE, HOSTED]}),
    ("unknown key", {"top_k": 3}),
    ("unknown key", {"tools": [SPACE | {"defer_loading": True}, HOSTED]}),
    ("unknown key", {"input": [USER, SEARCH | {"created_by": "x"}, FOUND]}),
    ("unknown key", {"input": [{"type": "reasoning", "id": "rs_1", "summary": [], "status": "completed"}]}),
    ("missing key", {"tools": [without(SPACE, "description"), HOSTED]}),
    ("missing key", {"input": [USER, SEARCH, without(FOUND, "status")]}),
    ("empty input", {"input": []}),
    ("empty content", {"input": [USER | {"content": []}]}),
    ("model lacks search", {"model": "gpt-5.4-nano"}),
    ("model lacks search", {"model": "gpt-5", "tools": [], "input": [USER, SEARCH, FOUND]}),
    ("deferred without search", {"tools": [DEFERRED]}),
    ("deferred without search", {"tools": [{"type": "mcp", "server_label": "a", "defer_loading": True}]}),
    ("search without deferred", {"tools": [FUNCTION, HOSTED]}),
    ("client search undescribed", {"tools": [HOSTED | {"execution": "client", "parameters": OBJECT}]}),
    ("empty namespace", {"tools": [SPACE | {"tools": []}]}),
    ("namespace member", {"tools": [SPACE | {"tools": [SPACE]}]}),
    ("tool type", {"tools": [{"type": "tool_search_tool_bm25_20251119"}]}),
    ("tool name", {"tools": [FUNCTION | {"name": "a/b"}]}),
    ("tool name", {"tools": [FUNCTION | {"name": "a" * 65}]}),
    ("tool name", {"input": [USER, CALL | {"name": "a.b"}, OUTPUT]}),
    ("reserved name", {"tools": [SPACE | {"name": "web", "tools": [FUNCTION | {"name": "run"}]}]}),
    ("duplicate tool", {"tools": [FUNCTION, FUNCTION]}),
    ("schema root", {"tools": [FUNCTION | {"parameters": {"type": "string"}}]}),
    ("schema root", {"tools": [FUNCTION | {"parameters": OBJECT | {"not": {}}}]}),
    ("invalid schema", {"tools": [FUNCTION | {"parameters": OBJECT | {"properties": []}}]}),
    ("tool choice", {"tool_choice": {"type": "function", "name": "refund"}}),
    ("item type", {"input": [USER, {"type": "tool_use"}]}),
    ("content type", {"input": [{"role": "assistant", "content": [{"type": "input_text", "text": "a"}]}]}),
    ("role", {"input": [USER, {"type": "additional_tools", "role": "user", "tools": []}]}),
    ("id prefix", {"input": [USER, CALL | {"id": "toolu_1"}, OUTPUT]}),
    ("call id", {"input": [USER, CALL | {"call_id": "c" * 65}]}),
    ("duplicate id", {"input": [USER, CALL, OUTPUT, CALL, OUTPUT]}),
    ("duplicate id", {"input": [USER | {"id": "msg_1"}] * 2}),
    ("wrong type", {"input": [USER, CALL | {"arguments": {}}, OUTPUT]}),
    ("wrong type", {"input": [USER, SEARCH | {"arguments": "{}"}, FOUND]}),
    ("call without result", {"input": [USER, CALL]}),
    ("call without result", {"input": [USER, SEARCH]}),
    ("result without call", {"input": [USER, OUTPUT, CALL]}),
    ("result without call", {"input": [USER, FOUND]}),
    ("call without result", {"input": [USER, {"type": "custom_tool_call", "call_id": "c", "name": "a", "input": ""}]}),
    ("call without namespace", {"input": [USER, without(CALL, "namespace"), OUTPUT]}),
    ("foreign signature", {"input": [USER, {"type": "reasoning", "id": "rs_1", "summary": []}]}),
)
def test_responses_rules(rule, changes):
    assert broken_rule(MockResponses(), RESPONSES | changes) == rule


def test_responses_holds_reasoning_to_what_it_issued():
    mock = MockResponses()
    reasoning, message = mock.respond({"model": "gpt-5", "input": "Hi"})["output"]
    reasoning = without(reasoning, "status")

    def rule(*items, **options):
        return broken_rule(mock, {"model": "gpt-5", "input": [USER, *items, USER], **options})

    assert rule(reasoning, message) is None
    assert rule(reasoning, without(message, "id")) == "reasoning without follower"
    assert rule(reasoning, store=False) == "reasoning without follower"
    assert rule(without(reasoning, "encrypted_content"), message) is None
    assert rule(without(reasoning, "encrypted_content"), message, store=False) == "reasoning not stored"
    assert rule(reasoning | {"encrypted_content": "partial"}, message) == "foreign signature"


TOOL = {"name": "refund", "description": "Does refund.", "input_schema": OBJECT}
HIDDEN = TOOL | {"defer_loading": True}
BM25 = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
TEXT = {"type": "text", "text": "Hi"}
USE = {"type": "tool_use", "id": "c", "name": "refund", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": "ok"}
REFERENCE = {"type": "tool_reference", "tool_name": "refund"}
SERVER_USE = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "tool_search_tool_bm25", "input": {"query": "a"}}
SERVER_RESULT = MockMessages().found(SERVER_USE, "refund")
ADDITION = {"role": "system", "content": [{"type": "tool_addition", "tool": {"type": "tool_reference", "name": "a"}}]}
MESSAGES = {"model": "claude-sonnet-4-5", "max_tokens": 2000, "messages": [USER], "tools": [HIDDEN, BM25]}


def turns(*contents):
    """The user's opening, then the model's and the user's contents by turns."""
    roles = ("assistant", "user")
    return {"messages": [USER, *({"role": roles[i % 2], "content": content} for i, content in enumerate(contents))]}


@cases(
    (None, turns([SERVER_USE, USE], [RESULT], [SERVER_RESULT, TEXT], [TEXT])),
    (None, turns([SERVER_USE])),
    (None, turns([USE], [RESULT | {"content": [REFERENCE]}, TEXT])),
    ("missing key", {"max_tokens": None}),
    ("unknown key", turns([TEXT | {"parsed_output": None}], [TEXT])),
    ("empty input", {"messages": []}),
    ("role", {"messages": [{"role": "assistant", "content": "Hi"}, USER]}),
    ("model lacks search", {"model": "claude-opus-4-1-20250805"}),
    ("model lacks search", {"model": "claude-sonnet-4-20250514", "tools": [TOOL]} | turns([SERVER_USE, SERVER_RESULT])),
    ("tool type", {"tools": [HOSTED]}),
    ("tool name", {"tools": [BM25 | {"name": "search"}]}),
    ("tool name", {"tools": [TOOL | {"name": "a.b"}]}),
    ("duplicate tool", {"tools": [TOOL, HIDDEN]}),
    ("all tools deferred", {"tools": [HIDDEN]}),
    ("too many tools", {"tools": [BM25, *(HIDDEN | {"name": f"t{n}"} for n in range(10_001))]}),
    ("cached deferred tool", {"tools": [BM25, HIDDEN | MARKER]}),
    ("too many cache markers", {"system": [TEXT | MARKER] * 5}),
    ("schema root", {"tools": [TOOL | {"input_schema": OBJECT | {"anyOf": [OBJECT]}}]}),
    ("property key", {"tools": [TOOL | {"input_schema": OBJECT | {"properties": {"a b": {}}}}]}),
    ("strict open schema", {"tools": [TOOL | {"strict": True}]}),
    (
        "both domain lists",
        {
            "tools": [
                {
                    "type": "web_search_20250305",
                    "name": "web_search",
                    "allowed_domains": ["a"],
                    "blocked_domains": ["b"],
                }
            ]
        },
    ),
    ("content type", turns([{"type": "output_text", "text": "Hi"}])),
    ("content type", turns([TEXT], [SERVER_RESULT])),
    ("media type", turns([TEXT], [{"type": "image", "source": {"type": "base64", "media_type": "image/bmp"}}])),
    ("empty text", turns([TEXT | {"text": " \n"}], [TEXT])),
    ("empty content", turns([], [TEXT])),
    ("empty content", turns([USE], [RESULT | {"content": []}])),
    ("references mixed with content", turns([USE], [RESULT | {"content": [REFERENCE, TEXT]}])),
    ("unknown reference", {"tools": [BM25]} | turns([SERVER_USE, SERVER_RESULT], [TEXT])),
    ("unknown reference", {"tools": [BM25]} | turns([USE], [RESULT | {"content": [REFERENCE]}])),
    ("call id", turns([USE | {"id": "functions.a:0"}])),
    ("call id", turns([SERVER_USE | {"id": "tsc_1"}])),
    ("wrong type", turns([USE | {"input": []}], [RESULT])),
    ("duplicate id", turns([USE], [RESULT], [USE], [RESULT])),
    ("call without result", turns([USE], [TEXT])),
    ("call without result", turns([USE])),
    ("result without call", turns([USE], [RESULT, RESULT])),
    ("result without call", turns([SERVER_USE], [RESULT | {"tool_use_id": "srvtoolu_1"}])),
    ("result without call", turns([SERVER_RESULT], [TEXT])),
    ("results not first", turns([USE], [TEXT, RESULT])),
    ("pending search", turns([SERVER_USE, USE], [RESULT, TEXT])),
    ("pending search", turns([SERVER_USE, USE], [RESULT], [TEXT])),
    ("pending search", {"tools": [TOOL]} | turns([SERVER_USE])),
    ("foreign signature", turns([{"type": "thinking", "thinking": "", "signature": "x"}, TEXT], [TEXT])),
    ("thinking budget", {"thinking": {"type": "enabled", "budget_tokens": 2000}}),
    ("system message", {"messages": [USER, ADDITION]}),
    ("system message", {"model": "claude-opus-4-8", "messages": [USER, ADDITION, USER]}),
    ("missing beta", {"model": "claude-opus-4-8", "messages": [USER, ADDITION]}),
)
def test_messages_rules(rule, changes):
    assert broken_rule(MockMessages(), MESSAGES | changes) == rule


@pytest.mark.parametrize(
    ("model", "stale"),
    [("claude-fable-5-1", "stale thinking"), ("claude-haiku-5-5", "stale thinking"), ("claude-opus-5", None)],
)
def test_messages_binds_thinking_to_its_prefix_on_newer_models(model, stale):
    mock, first = MockMessages(), MESSAGES | {"model": model, "tools": [TOOL]}
    content = mock.respond(first)["content"]
    second = first | turns(content, [RESULT | {"tool_use_id": content[-1]["id"]}])
    dropping = {"thinking": {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}}

    assert broken_rule(mock, second | {"tools": [TOOL | MARKER, HIDDEN | {"name": "new"}]}) is None
    assert broken_rule(mock, second | {"tools": [TOOL, TOOL | {"name": "new"}]}) == stale
    assert broken_rule(mock, second | {"messages": [USER, *second["messages"]]}) == stale
    assert broken_rule(mock, second | {"system": "New."}) == stale
    assert broken_rule(mock, second | {"system": "New."} | dropping) == "missing beta"
    assert broken_rule(mock, second | {"system": "New."} | dropping, {"anthropic-beta": BINDING_BETA}) is None
    content[0]["thinking"] = "Edited."
    assert broken_rule(mock, second) == "foreign signature"


def chat_tool(**fields):
    return {"type": "function", "function": without(FUNCTION, "type") | fields}


def chat_call(call_id="c", **fields):
    call = {"id": call_id, "type": "function", "function": {"name": "refund", "arguments": "{}"} | fields}
    return {"role": "assistant", "tool_calls": [call]}


ANSWER = {"role": "tool", "tool_call_id": "c", "content": "ok"}
CHAT = {"model": "gpt-4o", "messages": [USER], "tools": [chat_tool()]}


@cases(
    (None, {"messages": [USER, chat_call(), ANSWER]}),
    (None, {"model": "deepseek-chat", "tools": [chat_tool(name=f"t{n}") for n in range(129)]}),
    ("too many tools", {"tools": [chat_tool(name=f"t{n}") for n in range(129)]}),
    ("empty tools", {"tools": []}),
    ("empty input", {"messages": []}),
    ("tool type", {"tools": [HOSTED]}),
    ("tool name", {"tools": [chat_tool(name="a" * 65)]}),
    ("duplicate tool", {"tools": [chat_tool(), chat_tool()]}),
    ("schema root", {"tools": [chat_tool(parameters={"type": "array"})]}),
    ("unknown key", {"tools": [chat_tool(defer_loading=True)]}),
    ("unknown key", {"messages": [USER, chat_call() | {"reasoning_content": "Hmm."}, ANSWER]}),
    ("unknown key", {"model": "deepseek-chat", "messages": [USER, chat_call() | {"extra_content": {}}, ANSWER]}),
    ("foreign signature", {"model": "gemini-3", "messages": [USER, chat_call() | {"extra_content": {}}, ANSWER]}),
    ("missing key", {"top_logprobs": 2}),
    ("stream options without stream", {"stream_options": {"include_usage": True}}),
    ("role", {"messages": [{"role": "model", "content": "Hi"}]}),
    ("content type", {"messages": [USER | {"content": [RESULT]}]}),
    ("empty content", {"messages": [USER, {"role": "assistant", "content": None}]}),
    ("call id", {"messages": [USER, chat_call("")]}),
    ("call id", {"messages": [USER, chat_call("c" * 41)]}),
    ("wrong type", {"messages": [USER, chat_call(arguments={}), ANSWER]}),
    ("duplicate id", {"messages": [USER, chat_call(), ANSWER, chat_call(), ANSWER]}),
    ("call without result", {"messages": [USER, chat_call(), USER, ANSWER]}),
    ("result without call", {"messages": [USER, ANSWER]}),
)
def test_chat_rules(rule, changes):
    assert broken_rule(MockChat(), CHAT | changes) == rule


def test_deepseek_wants_its_reasoning_back():
    mock, first = MockChat(), CHAT | {"model": "deepseek-reasoner"}
    message = mock.respond(first)["choices"][0]["message"]
    answer = ANSWER | {"tool_call_id": message["tool_calls"][0]["id"]}
    assert broken_rule(mock, first | {"messages": [USER, message, answer]}) is None
    forgetful = first | {"messages": [USER, without(message, "reasoning_content"), answer]}
    assert broken_rule(mock, forgetful) == "reasoning not returned"


@pytest.mark.parametrize(
    ("mock", "body", "error"),
    [
        (MockResponses, RESPONSES | {"tools": [DEFERRED]}, openai.BadRequestError),
        (MockMessages, MESSAGES | {"model": "claude-sonnet-4-6", "tools": [HIDDEN]}, anthropic.BadRequestError),
        (MockChat, CHAT | {"tools": []}, openai.BadRequestError),
    ],
)
def test_a_refusal_reaches_the_sdk_as_a_400(mock, body, error):
    with pytest.raises(error) as caught:
        resource(mock()).create(**body)
    assert caught.value.type == "invalid_request_error"


def test_the_model_calls_a_deferred_tool_only_once_the_request_loads_it():
    def responses(*items):
        body = RESPONSES | {"input": [*items, USER]}
        return [item["type"] for item in MockResponses(Habits(thinks=False)).respond(body)["output"]]

    def messages(*contents):
        body = MESSAGES | turns(*contents)
        return [block["type"] for block in MockMessages(Habits(thinks=False)).respond(body)["content"]]

    assert responses() == ["tool_search_call", "tool_search_output", "function_call"]
    assert responses(SEARCH, FOUND) == ["function_call"]
    assert messages() == ["server_tool_use", "tool_search_tool_result", "tool_use"]
    assert messages([SERVER_USE, SERVER_RESULT], USER["content"]) == ["tool_use"]
    assert MockChat().respond(without(CHAT, "tools"))["choices"][0]["message"]["content"] == "No tool for refund."
