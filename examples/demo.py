"""A tour of toolwire that needs no network or key. Run it with `make demo`."""

import json
import tempfile
from pathlib import Path

from toolwire import (
    Conversation,
    ModelConfig,
    ModelMetadata,
    SearchExecution,
    arguments,
    catalog,
    function_response,
    legacy,
    loaded_tools,
    requirements,
    text_of,
    user_message,
)
from toolwire.providers import AnthropicMessages, OpenAIResponses


def defer_a_php_config():
    print("1. A php-ai-client config, deferred, through the binary form and back\n")
    config = legacy.from_json(ModelConfig, Path(__file__).with_name("php-config.json").read_bytes())
    for declaration in config.function_declarations:
        declaration.defer_loading = True
    binary = config.SerializeToString()
    print(f"   {len(config.function_declarations)} tools in {len(binary)} bytes; back in legacy JSON, the first is")
    print(f"   {legacy.to_json(ModelConfig.FromString(binary).function_declarations[0])}\n")

    required = requirements.derive("text_generation", [user_message("Refund order 1042.")], config)
    options = ["systemInstruction", "maxTokens", "temperature", "functionDeclarations", "inputModalities"]
    for model in (describe("claude-sonnet-4-5", [*options, "toolSearch"]), describe("gpt-4o", options)):
        missing = requirements.unmet(required, model)
        print(f"   {model.id}: " + (f"rejected, since it lacks {', '.join(missing)}" if missing else "accepted"))


def describe(model_id, options):
    supported = {"supportedCapabilities": ["text_generation"], "supportedOptions": [{"name": name} for name in options]}
    return legacy.from_array(ModelMetadata, {"id": model_id, "name": model_id, **supported})


def shop_config():
    verbs = "get list create update delete export import archive refund approve".split()
    nouns = "order invoice customer coupon product review shipment subscription ticket refill".split()
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
    servers = [
        {
            "server": store,
            "description": f"The {store} store's back office.",
            "tools": [
                {"name": f"{verb}_{noun}", "description": f"{verb.title()} one {noun}.", "inputSchema": schema}
                for verb in verbs
                for noun in nouns
            ],
        }
        for store in ("europe", "america", "asia")
    ]
    config = catalog.load_config(servers)
    config.tool_search.execution = SearchExecution.SEARCH_EXECUTION_CLIENT
    config.tool_search.limit = 2
    return config


def take_turn(api, history, scripted_response):
    """Build the real request, then read a scripted response in place of sending it."""
    request = api.build_request(history)
    for note in request.notes:
        print(f"   note: {note}")
    message = api.parse_response(scripted_response).candidates[0].message
    history.append(message)
    answers = api.answer_searches(message)
    for search in (part.search for part in message.parts if part.HasField("search")):
        print(f"   model searches: {search.query}")
    for call in api.pending_calls(message):
        print(f"   model calls: {call.namespace}.{call.name}({json.dumps(arguments(call))})")
        answers.append(function_response(call, {"refunded": True}))
    if answers:
        history.append(user_message(*answers))
    if text := text_of(message):
        print(f"   model: {text}")


def claude_calls(call_id, name, given):
    thinking = {"type": "thinking", "thinking": "One step at a time.", "signature": f"signature-of-{call_id}"}
    return {
        "content": [thinking, {"type": "tool_use", "id": call_id, "name": name, "input": given}],
        "stop_reason": "tool_use",
    }


def hold_a_conversation(path):
    config = shop_config()
    print(f"\n2. {len(config.function_declarations)} deferred tools on Anthropic")
    print("   The model's responses are scripted. The requests and the search are real.\n")
    claude, history = AnthropicMessages("claude-sonnet-4-5", config), [user_message("Refund European order 1042.")]
    print(f"   user: {text_of(history[0])}")
    take_turn(claude, history, claude_calls("toolu_1", "search_tools", {"query": "refund a europe order"}))
    print(f"   found: {', '.join('.'.join(tool) for tool in loaded_tools(history))}")
    take_turn(claude, history, claude_calls("toolu_2", "europe--refund_order", {"id": 1042}))
    take_turn(claude, history, {"content": [{"type": "text", "text": "It is refunded."}], "stop_reason": "end_turn"})
    path.write_text(legacy.to_json(Conversation(messages=history)), encoding="utf-8")

    print(f"\n3. Stored as {path.stat().st_size:,} bytes of JSON, reloaded, and continued on OpenAI\n")
    history = [*legacy.from_json(Conversation, path.read_bytes()).messages, user_message("And order 1043.")]
    gpt = OpenAIResponses("gpt-5.4", config)
    print(f"   user: {text_of(history[-1])}")
    print(
        f"   sent: {', '.join(item.get('type') or item['role'] for item in gpt.build_request(history).body['input'])}"
    )
    call = {"call_id": "call_1", "namespace": "europe", "name": "refund_order", "arguments": '{"id":1043}'}
    take_turn(gpt, history, {"output": [{"type": "function_call", **call}]})


if __name__ == "__main__":
    defer_a_php_config()
    with tempfile.TemporaryDirectory() as folder:
        hold_a_conversation(Path(folder, "conversation.json"))
