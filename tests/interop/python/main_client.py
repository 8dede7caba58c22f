"""A conformance client on toolwire's main classes. docs/conformance.md describes the protocol."""

import json
import sys
from base64 import b64decode, b64encode

from google.protobuf import json_format
from google.protobuf.message import DecodeError

import toolwire
from toolwire import Conversation, FunctionDeclaration, JsonPayload, ModelConfig, ProviderData, legacy, provider_data


# Not toolwire.forms, which refuses the enum values and oneof arms of a newer writer where a relay has to keep them.
def read(cls, text, form="binary"):
    if form == "legacy":
        return legacy.from_json(cls, text)
    return json_format.Parse(text, cls()) if form == "protojson" else cls.FromString(b64decode(text))


def write(message, form="binary"):
    if form == "legacy":
        return legacy.to_json(message)
    return (
        json_format.MessageToJson(message) if form == "protojson" else b64encode(message.SerializeToString()).decode()
    )


def answer(request):
    match request["op"]:
        case "convert":
            return write(read(getattr(toolwire, request["type"]), request["input"], request["from"]), request["to"])
        case "declare":
            declaration = FunctionDeclaration(
                name=request["name"],
                description=request["description"],
                parameters_json=request["parametersJson"],
                defer_loading=request.get("deferLoading"),
            )
            return write(declaration)
        case "pack":
            return write(provider_data.make(request["providerId"], JsonPayload(data_json=request["dataJson"])))
        case "unpack":
            data = read(ProviderData, request["input"])
            return provider_data.unpack(data, request["providerId"], JsonPayload).data_json
        case "defer_all":
            config = read(ModelConfig, request["input"])
            for declaration in config.function_declarations:
                declaration.defer_loading = True
            return write(config)
        case "reply":
            conversation = read(Conversation, request["input"])
            conversation.messages.append(toolwire.user_message(request["text"]))
            return write(conversation)
        case "loaded_tools":
            return toolwire.loaded_tools(read(Conversation, request["input"]).messages)
    raise ValueError(f"unknown op {request['op']}")


def serve(answer):
    for line in sys.stdin:
        try:
            print(json.dumps({"output": answer(json.loads(line))}))
        # TypeError is how ProtoJSON refuses a payload of an unknown type.
        except (ValueError, TypeError, DecodeError, json_format.Error) as error:
            print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    serve(answer)
