"""A conformance client on the betterproto dataclasses. docs/conformance.md describes the protocol."""

from base64 import b64decode, b64encode

from main_client import serve

import toolwire
from toolwire import betterproto as tw
from toolwire import legacy, provider_data


def read(cls, text, form="binary"):
    if form == "legacy":
        return tw.from_main(legacy.from_json(getattr(toolwire, cls.__name__), text))
    return cls.from_json(text) if form == "protojson" else tw.parse(cls, b64decode(text))


def write(message, form="binary"):
    if form == "legacy":
        return legacy.to_json(tw.to_main(message))
    return message.to_json() if form == "protojson" else b64encode(bytes(message)).decode()


def answer(request):
    match request["op"]:
        case "convert":
            return write(read(getattr(tw, request["type"]), request["input"], request["from"]), request["to"])
        case "declare":
            name, description, schema = request["name"], request["description"], request["parametersJson"]
            return write(tw.FunctionDeclaration(name, description, schema, defer_loading=request.get("deferLoading")))
        case "pack":
            return write(tw.ProviderData(request["providerId"], tw.Any.pack(tw.JsonPayload(request["dataJson"]))))
        case "unpack":
            data = tw.to_main(read(tw.ProviderData, request["input"]))
            return provider_data.unpack(data, request["providerId"], toolwire.JsonPayload).data_json
        case "defer_all":
            config = read(tw.ModelConfig, request["input"])
            for declaration in config.function_declarations:
                declaration.defer_loading = True
            return write(config)
        case "reply":
            conversation = read(tw.Conversation, request["input"])
            conversation.messages.append(tw.Message(tw.Role.USER, [tw.MessagePart(text=request["text"])]))
            return write(conversation)
        case "loaded_tools":
            return toolwire.loaded_tools(map(tw.to_main, read(tw.Conversation, request["input"]).messages))
    raise ValueError(f"unknown op {request['op']}")


if __name__ == "__main__":
    serve(answer)
