"""Streams as servers really send them, which is not always as the mocks do."""

import pytest

from toolwire import IncompleteStreamError, ModelConfig, text_of, user_message
from toolwire.providers import ChatCompletions, OpenAIResponses

CHAT, GPT = ChatCompletions("mistral-large"), OpenAIResponses("gpt-5.4")
STOP = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


def chunk(**delta):
    return {"choices": [{"delta": delta}]}


def replayed(*chunks):
    message = CHAT.parse_stream([*chunks, STOP]).candidates[0].message
    return CHAT.build_request([user_message("Hi"), message]).body["messages"][1]


def test_content_may_switch_between_text_and_chunks():
    def thinking(*texts):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text} for text in texts]}

    pieces = [[thinking("a")], [thinking("b")], [{"type": "text", "text": "4"}], "2", ""]
    assert replayed(*(chunk(content=piece) for piece in pieces))["content"] == [
        thinking("a", "b"),
        {"type": "text", "text": "42"},
    ]
    assert len(replayed(chunk(content="a"), chunk(content=[{"type": "reference"}]), chunk(content="b"))["content"]) == 3


def test_repeated_fields_are_not_joined_and_a_chunks_own_are_not_kept():
    tools = [{"index": 0, "arguments": "{}"}]
    piece = chunk(
        content="a", channel="final", token_id=7, executed_tools=tools, reasoning_details=[{"index": 0, "text": "r"}]
    )
    assert replayed(piece, piece) == {
        "role": "assistant",
        "content": "aa",
        "channel": "final",
        "executed_tools": tools,
        "reasoning_details": [{"index": 0, "text": "rr"}],
    }


def test_chat_output_after_the_end_or_a_missing_choice_is_incomplete():
    with pytest.raises(IncompleteStreamError):
        CHAT.parse_stream([chunk(content="a"), STOP, chunk(content="cut")])
    with pytest.raises(IncompleteStreamError):
        ChatCompletions("gpt-4o", ModelConfig(candidate_count=2)).parse_stream([chunk(content="a"), STOP])


def message(text):
    return {"type": "message", "id": f"msg_{text}", "content": [{"type": "output_text", "text": text}]}


def done(index, text):
    return {"type": "response.output_item.done", "output_index": index, "item": message(text)}


def completed(*texts):
    return {"type": "response.completed", "response": {"output": list(map(message, texts))}}


@pytest.mark.parametrize(
    "events",
    [
        [done(0, "a"), done(2, "b"), completed("a", "b")],
        [done(1, "b"), completed("a", "b")],
        [done(0, "a"), done(1, "b"), completed()],
    ],
)
def test_each_item_of_a_response_counts_once(events):
    assert text_of(GPT.parse_stream(events).candidates[0].message) == "ab"


def test_an_item_that_starts_and_never_ends_is_incomplete():
    with pytest.raises(IncompleteStreamError):
        GPT.parse_stream([{"type": "response.output_item.added", "output_index": 0}, completed()])
