"""The official clients carry toolwire's requests, and toolwire reads whatever they hand back."""

import asyncio

import pytest

from mock_providers import Habits
from mock_providers.application import Peer, config, converse, tool
from mock_providers.clients import resource
from mock_providers.options import EVERY_OPTION, OPTIONS, every_option
from mock_providers.rules import objects
from toolwire import (
    IncompleteStreamError,
    ModelConfig,
    ModelMetadata,
    ProviderError,
    UnsupportedError,
    legacy,
    text_of,
    user_message,
)

TOOLS = [tool("clock", defer=False), tool("orders/refund", "refund"), tool("lookup", namespace="crm")]
MODELS = ["claude-sonnet-4-6", "gpt-5.4", "gpt-4o"]


def whole(api, mock, kwargs):
    return api.parse_response(resource(mock).create(**kwargs))


def streamed(api, mock, kwargs):
    return api.parse_stream(resource(mock).create(**kwargs, stream=True))


def helper_events(api, mock, kwargs):
    with resource(mock).stream(**kwargs) as stream:
        return api.parse_stream(stream)


def helper_events_kept(api, mock, kwargs):
    # By the end, a helper has filled in the objects that its earlier events hold.
    with resource(mock).stream(**kwargs) as stream:
        return api.parse_stream(list(stream))


def helper_result(api, mock, kwargs):
    with resource(mock).stream(**kwargs) as stream:
        names = ("get_final_message", "get_final_response", "get_final_completion")
        return api.parse_response(next(getattr(stream, name) for name in names if hasattr(stream, name))())


async def whole_async(api, mock, kwargs):
    return api.parse_response(await resource(mock, asynchronous=True).create(**kwargs))


async def streamed_async(api, mock, kwargs):
    return await api.parse_stream_async(await resource(mock, asynchronous=True).create(**kwargs, stream=True))


async def helper_events_async(api, mock, kwargs):
    async with resource(mock, asynchronous=True).stream(**kwargs) as stream:
        return await api.parse_stream_async(stream)


STREAMS = [streamed, helper_events, streamed_async, helper_events_async]
WAYS = [whole, whole_async, *STREAMS, helper_events_kept, helper_result]


def sender(peer, way):
    # The OpenAI SDK's own stream helper raises if a call id changes.
    peer.mock.changes_call_ids = not way.__name__.startswith("helper")

    def send(request):
        result = way(peer.api, peer.mock, request.kwargs)
        return asyncio.run(result) if asyncio.iscoroutine(result) else result

    return send


def last_body(peer):
    """The last request as the server saw it, less what streaming adds and the nulls that SDK objects add."""
    body = {key: value for key, value in peer.mock.requests[-1].items() if not key.startswith("stream")}
    for holder in list(objects(body)):
        for key in [key for key, value in holder.items() if value in (None, [])]:
            del holder[key]
    return body


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("model", "execution"),
    [
        ("claude-sonnet-4-6", "hosted"),
        ("claude-opus-5-5", "client"),
        ("gpt-5.4", "hosted"),
        ("gpt-5.4", "client"),
        ("gpt-4o", "client"),
        ("deepseek-reasoner", "client"),
        ("gemini-3-pro", "client"),
    ],
)
def test_every_way_of_calling_gives_the_same_conversation(model, execution, way):
    plain, peer = (Peer(model, every_option(model, *TOOLS, execution=execution)) for _ in range(2))
    plain.mock.habits = peer.mock.habits = Habits(comments=True)
    histories = [], []
    for text in ("Use refund.", "Use lookup and clock."):
        expected = plain.converse(histories[0], text)
        result = converse(peer.api, sender(peer, way), histories[1], text)
        assert text_of(result.candidates[0].message) == text_of(expected)
    assert "ran lookup" in text_of(expected)
    assert "ran clock" in text_of(expected)
    assert last_body(peer) == last_body(plain)


@pytest.mark.parametrize("model", MODELS)
def test_the_sdk_sends_exactly_the_body(model):
    peer = Peer(model, every_option(model, *TOOLS))
    request = peer.api.build_request([user_message("Hi")])
    resource(peer.mock).create(**request.kwargs)
    assert peer.mock.requests == [request.body]


def test_the_options_under_test_are_all_that_the_contract_has():
    given = {field.name for field, _ in legacy.from_array(ModelConfig, EVERY_OPTION).ListFields()}
    elsewhere = {"function_declarations", "tool_search", "custom_options_json", "legacy_extras"}
    assert given | elsewhere == set(ModelConfig.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize("option", EVERY_OPTION)
@pytest.mark.parametrize("model", MODELS)
def test_an_option_is_sent_noted_or_refused(model, option):
    def request(**options):
        return Peer(model, config(**options)).accepted([user_message("Answer in JSON.")])

    plain = request()
    try:
        changed = request(**{option: EVERY_OPTION[option]})
    except UnsupportedError:
        assert option not in OPTIONS[model]
    else:
        assert changed.body != plain.body or (changed.notes != plain.notes and option not in OPTIONS[model])


@pytest.mark.parametrize("way", [whole, streamed, helper_events])
@pytest.mark.parametrize("model", MODELS)
def test_usage_counts_cached_tokens_as_read(model, way):
    peer = Peer(model, config(*TOOLS))
    kwargs = peer.api.build_request([user_message("Hi")]).kwargs
    if model == "gpt-4o" and way is not whole:
        kwargs = kwargs | {"stream_options": {"include_usage": True}}
    usage = way(peer.api, peer.mock, kwargs).token_usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (100, 20, 120)


@pytest.mark.parametrize("way", STREAMS)
@pytest.mark.parametrize("model", MODELS)
def test_a_stream_that_ends_early_is_an_error(model, way):
    peer = Peer(model, config(*TOOLS))
    events = peer.mock.events
    peer.mock.events = lambda body, response: events(body, response)[:-1]
    with pytest.raises(IncompleteStreamError):
        sender(peer, way)(peer.api.build_request([user_message("Use clock.")]))


def test_what_the_chat_helper_gathered_from_half_a_stream_is_not_a_finished_answer():
    peer = Peer("gpt-4o", config())
    events = peer.mock.events
    peer.mock.events = lambda body, response: events(body, response)[:2]
    with pytest.raises(ProviderError):
        helper_result(peer.api, peer.mock, peer.api.build_request([user_message("Use clock.")]).kwargs)


def test_streamed_calls_with_one_index_and_no_ids_stay_apart():
    peer = Peer("gemini-3-pro", config(tool("clock", defer=False), tool("date", defer=False)))
    calls = [peer.mock.call(name, "{}") | {"index": 0, "id": ""} for name in ("clock", "date")]
    choices = [{"delta": {"tool_calls": [call]}} for call in calls] + [{"delta": {}, "finish_reason": "stop"}]
    peer.mock.events = lambda body, response: [{"id": "1", "choices": [{"index": 0} | choice]} for choice in choices]
    message = streamed(peer.api, peer.mock, peer.api.build_request([user_message("Hi")]).kwargs).candidates[0].message
    assert [call.name for call in peer.api.pending_calls(message)] == ["clock", "date"]


@pytest.mark.parametrize("way", [whole, streamed, helper_events])
def test_thinking_survives_a_fallback_that_changes_the_tools(way):
    # The model is said to lack search, so each search adds to `tools`, to which its thinking is bound.
    metadata = {"id": "claude-opus-5-5", "name": "Opus", "supportedCapabilities": ["text_generation", "chat_history"]}
    options = [{"name": name} for name in ("functionDeclarations", "inputModalities")]
    peer = Peer("claude-opus-5-5", config(*TOOLS))
    peer.api = type(peer.api)(
        legacy.from_array(ModelMetadata, metadata | {"supportedOptions": options}), config(*TOOLS)
    )
    result = converse(peer.api, sender(peer, way), [], "Use refund.")
    assert "ran orders/refund" in text_of(result.candidates[0].message)
    assert "defer_loading" not in str(peer.mock.requests)
