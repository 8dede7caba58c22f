"""The same work in other libraries. No client here is ever called, so nothing is sent."""

import json

import anthropic
import bm25s
import inputs
import Stemmer
from anthropic.lib.streaming._messages import accumulate_event
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, struct_pb2
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from pydantic_ai import messages as pai


def struct_config_class():
    """Return a ModelConfig whose schemas are google.protobuf.Struct, for json_format."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(
        name="peer.proto", syntax="proto3", dependency=[struct_pb2.DESCRIPTOR.name]
    )
    declaration = file.message_type.add(name="Declaration")
    for name in ("name", "description", "namespace"):
        declaration.field.add(name=name, type=field.TYPE_STRING)
    for name in ("parameters", "annotations"):
        declaration.field.add(name=name, type=field.TYPE_MESSAGE, type_name=".google.protobuf.Struct")
    declaration.field.add(name="defer_loading", type=field.TYPE_BOOL)
    for number, added in enumerate(declaration.field, 1):
        added.number = number
    file.message_type.add(name="Config").field.add(
        name="function_declarations",
        number=1,
        type=field.TYPE_MESSAGE,
        type_name=".Declaration",
        label=field.LABEL_REPEATED,
    )
    pool = descriptor_pool.Default()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Config"))


def sdk_message(response):
    return anthropic.types.Message.construct(**response)


def sdk_stream(events):
    snapshot, buffers = None, {}
    for event in events:
        snapshot = accumulate_event(event=event, current_snapshot=snapshot, json_bufs=buffers)
    return snapshot


def langchain_model(api):
    if api == "anthropic":
        return ChatAnthropic(model=inputs.CLAUDE, api_key="unused")
    return ChatOpenAI(model=inputs.GPT, api_key="unused", use_responses_api=True)


def langchain_tools(declarations):
    """LangChain's own way to defer a tool is the `extras` of a tool object."""
    return [
        StructuredTool(
            name=tool["name"],
            description=tool["description"],
            args_schema=tool.get("parameters", {"type": "object", "properties": {}}),
            extras={"defer_loading": True} if tool.get("deferLoading") else None,
        )
        for tool in declarations
    ]


def langchain_payload(bound, messages):
    return bound.bound._get_request_payload(messages, **bound.kwargs)


def langchain_history(count, declarations, api="anthropic"):
    messages = []
    for turn in inputs.rounds(count, declarations):
        tool = turn["tool"]
        if api == "anthropic":
            content, call_id = inputs.anthropic_blocks(turn, tool["name"]), f"toolu_{turn['n']}"
        else:
            content, call_id = inputs.openai_items(turn, {"type": "function", **tool}), f"call_{turn['n']}"
        messages += [
            HumanMessage(turn["prompt"]),
            AIMessage(content, tool_calls=[{"id": call_id, "name": tool["name"], "args": turn["arguments"]}]),
            ToolMessage(json.dumps(turn["result"]), tool_call_id=call_id),
            AIMessage(turn["answer"]),
        ]
    return [*messages[: count - 1], HumanMessage("Go on.")]


def pydantic_ai_history(count, declarations):
    messages = []
    for turn in inputs.rounds(count, declarations):
        name, call_id = turn["tool"]["name"], f"toolu_{turn['n']}"
        search = {"tool_name": "tool_search", "tool_call_id": f"srvtoolu_{turn['n']}", "provider_name": "anthropic"}
        calling = [
            pai.ThinkingPart(turn["thinking"], signature=turn["signature"], provider_name="anthropic"),
            pai.NativeToolCallPart(args={"queries": [turn["query"]]}, **search),
            pai.NativeToolReturnPart(content={"discovered_tools": [{"name": name}]}, **search),
            pai.ToolCallPart(name, turn["arguments"], call_id),
        ]
        messages += [
            pai.ModelRequest([pai.UserPromptPart(turn["prompt"])]),
            pai.ModelResponse(calling),
            pai.ModelRequest([pai.ToolReturnPart(name, turn["result"], call_id)]),
            pai.ModelResponse([pai.TextPart(turn["answer"])]),
        ]
    return [*messages[: count - 1], pai.ModelRequest([pai.UserPromptPart("Go on.")])]


class Bm25s:
    """bm25s with stemming and stop words, over the same text that ToolIndex reads."""

    def __init__(self, declarations):
        self._stemmer = Stemmer.Stemmer("english")
        texts = [" ".join(_texts(tool)).replace("_", " ") for tool in declarations]
        self._size = len(texts)
        self._index = bm25s.BM25()
        self._index.index(self._tokens(texts), show_progress=False)

    def search(self, query):
        return self._index.retrieve(self._tokens([query]), k=min(5, self._size), show_progress=False)

    def _tokens(self, texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=self._stemmer, show_progress=False)


def _texts(tool):
    yield tool["name"]
    yield tool["description"]
    for name, schema in (tool.get("parameters", {}).get("properties") or {}).items():
        yield from (name, str(schema.get("description", "")), *map(str, schema.get("enum", ())))
