"""The library's features beside their peers. Each case is (feature, size, our work, {peer: its work})."""

import json
from functools import partial

import inputs
import peers
import pydantic_models
from google.protobuf import json_format
from langchain_core.messages import messages_from_dict, messages_to_dict
from mcp_types import ListToolsResult
from pydantic_ai.messages import ModelMessagesTypeAdapter

from toolwire import Conversation, ModelConfig, catalog, forms, legacy, requirements
from toolwire.providers import AnthropicMessages, ChatCompletions, OpenAIResponses
from toolwire.search import ToolIndex

StructConfig = peers.struct_config_class()
APIS = {"anthropic": partial(AnthropicMessages, inputs.CLAUDE), "openai": partial(OpenAIResponses, inputs.GPT)}


def catalog_cases(declarations):
    size = len(declarations)
    text = json.dumps({"functionDeclarations": declarations}, separators=(",", ":"), ensure_ascii=False).encode()
    config, model = legacy.from_json(ModelConfig, text), pydantic_models.ModelConfig.model_validate_json(text)
    struct = json_format.Parse(text, StructConfig())
    yield (
        "Read tools",
        size,
        lambda: legacy.from_json(ModelConfig, text),
        {
            "pydantic": lambda: pydantic_models.ModelConfig.model_validate_json(text),
            "json_format": lambda: json_format.Parse(text, StructConfig()),
        },
    )
    yield (
        "Write tools",
        size,
        lambda: legacy.to_json(config),
        {
            "pydantic": lambda: model.model_dump_json(exclude_none=True),
            "json_format": lambda: json_format.MessageToJson(struct, indent=None),
        },
    )
    binary, struct_binary = config.SerializeToString(), struct.SerializeToString()
    yield (
        "Read tools, binary",
        size,
        lambda: ModelConfig.FromString(binary),
        {"Struct": lambda: StructConfig.FromString(struct_binary)},
    )
    yield "Validate tools", size, lambda: forms.validate(config), {}
    yield "Derive requirements", size, lambda: requirements.derive("text_generation", [], config), {}
    listing = json.dumps(inputs.mcp_listing(declarations))
    yield (
        "Import MCP",
        size,
        lambda: catalog.load(listing),
        {"MCP SDK": lambda: ListToolsResult.model_validate_json(listing)},
    )


def search_cases(declarations):
    ours = list(legacy.from_array(ModelConfig, {"functionDeclarations": declarations}).function_declarations)
    yield "Build index", len(ours), lambda: ToolIndex(ours), {"bm25s": lambda: peers.Bm25s(declarations)}
    index, other, queries = ToolIndex(ours), peers.Bm25s(declarations), inputs.queries(declarations)
    yield (
        f"{len(queries)} queries",
        len(ours),
        lambda: [index.search(query) for query in queries],
        {"bm25s": lambda: [other.search(query) for query in queries]},
    )


def history_cases(count, declarations):
    history = inputs.history(count, declarations)
    text = legacy.to_json(history).encode()
    model = pydantic_models.Conversation.model_validate_json(text)
    langchain, pydantic_ai = (
        peers.langchain_history(count, declarations),
        peers.pydantic_ai_history(count, declarations),
    )
    langchain_text = json.dumps(messages_to_dict(langchain))
    pydantic_ai_text = ModelMessagesTypeAdapter.dump_json(pydantic_ai)
    yield (
        "Read messages",
        count,
        lambda: legacy.from_json(Conversation, text),
        {
            "pydantic": lambda: pydantic_models.Conversation.model_validate_json(text),
            "pydantic-ai": lambda: ModelMessagesTypeAdapter.validate_json(pydantic_ai_text),
            "LangChain": lambda: messages_from_dict(json.loads(langchain_text)),
        },
    )
    yield (
        "Write messages",
        count,
        lambda: legacy.to_json(history),
        {
            "pydantic": lambda: model.model_dump_json(exclude_none=True),
            "pydantic-ai": lambda: ModelMessagesTypeAdapter.dump_json(pydantic_ai),
            "LangChain": lambda: json.dumps(messages_to_dict(langchain)),
        },
    )


def request_cases(api, declarations, count, vary_tools):
    """Time preparing and building with `count` messages. The size shown is whichever of the two varies."""
    config = legacy.from_array(ModelConfig, {"functionDeclarations": declarations})
    messages = list(inputs.history(count, declarations, api).messages)
    model, tools = peers.langchain_model(api), peers.langchain_tools(declarations)
    theirs, bound = peers.langchain_history(count, declarations, api), model.bind_tools(tools)
    provider = APIS[api](config)
    body = provider.build_request(messages).body
    size, fixed = (len(declarations), f"{count} messages") if vary_tools else (count, f"{len(declarations):,} tools")
    if vary_tools:
        yield (
            f"Prepare and build, {api}, {fixed}",
            size,
            lambda: APIS[api](config).build_request(messages),
            {"LangChain": lambda: peers.langchain_payload(model.bind_tools(tools), theirs)},
        )
    yield (
        f"Build, {api}, {fixed}",
        size,
        lambda: provider.build_request(messages),
        {"json.dumps": lambda: json.dumps(body), "LangChain": lambda: peers.langchain_payload(bound, theirs)},
    )


def chat_cases(count, declarations):
    """A history from Anthropic continued on Chat Completions, which no peer restates."""
    config = {"functionDeclarations": declarations, "toolSearchOptions": {"fallback": "client"}}
    provider = ChatCompletions("gpt-4o", legacy.from_array(ModelConfig, config))
    messages = list(inputs.history(count, declarations).messages)
    yield "Build, anthropic history on chat", count, lambda: provider.build_request(messages), {}


def response_cases(count, declarations):
    """A stream of `count` events and a response of as many blocks, beside the SDK's own reading of them."""
    provider = APIS["anthropic"](legacy.from_array(ModelConfig, {"functionDeclarations": declarations}))
    response, events = inputs.anthropic_response(count, declarations), inputs.anthropic_events(count)
    yield (
        "Parse response blocks",
        count,
        lambda: provider.parse_response(response),
        {"SDK": lambda: peers.sdk_message(response)},
    )
    yield "Parse stream events", count, lambda: provider.parse_stream(events), {"SDK": lambda: peers.sdk_stream(events)}


def cases(catalogs, message_counts):
    for declarations in catalogs.values():
        yield from catalog_cases(declarations)
        yield from search_cases(declarations)
        for api in APIS:
            yield from request_cases(api, declarations, 50, vary_tools=True)
    for count in message_counts:
        yield from history_cases(count, catalogs[1000])
        yield from chat_cases(count, catalogs[1000])
        yield from response_cases(count, catalogs[1000])
        for api in APIS:
            yield from request_cases(api, catalogs[1000], count, vary_tools=False)
