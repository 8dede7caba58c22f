<?php

// A conformance client in PHP. docs/conformance.md describes the protocol.

declare(strict_types=1);

use Google\Protobuf\Internal\Message as ProtoMessage;
use Toolwire\V1\{Conversation, ModelConfig, ProviderData};

require __DIR__ . '/autoload.php';
require __DIR__ . '/messages.php';

// In ProtoJSON null means unset, but version 3.21 of the runtime reads it as false, 0 or "".
function withoutNulls(mixed $value): mixed
{
    if ($value instanceof stdClass) {
        return (object) withoutNulls(array_filter((array) $value, fn ($member) => $member !== null));
    }
    return is_array($value) ? array_map('withoutNulls', $value) : $value;
}

function read(string $class, string $input, string $form = 'binary'): ProtoMessage
{
    $message = new $class();
    if ($form === 'binary') {
        $message->mergeFromString(base64_decode($input));
    } else {
        $message->mergeFromJsonString(json_encode(withoutNulls(json_decode($input, flags: JSON_THROW_ON_ERROR))));
    }
    return $message;
}

function write(ProtoMessage $message, string $form = 'binary'): string
{
    return $form === 'binary' ? base64_encode($message->serializeToString()) : $message->serializeToJsonString();
}

function answer(stdClass $request): string|array
{
    return match ($request->op) {
        'convert' => write(read("Toolwire\\V1\\$request->type", $request->input, $request->from), $request->to),
        'declare' => write(declareFunction(
            $request->name,
            $request->description,
            $request->parametersJson,
            $request->deferLoading ?? null,
        )),
        'pack' => write(packJson($request->providerId, $request->dataJson)),
        'unpack' => unpackJson(read(ProviderData::class, $request->input), $request->providerId),
        'defer_all' => write(deferAll(read(ModelConfig::class, $request->input))),
        'reply' => write(reply(read(Conversation::class, $request->input), $request->text)),
        'loaded_tools' => loadedTools(read(Conversation::class, $request->input)),
    };
}

while (($line = fgets(STDIN)) !== false) {
    try {
        $response = ['output' => answer(json_decode($line, flags: JSON_THROW_ON_ERROR))];
    } catch (Exception $error) {
        $response = ['error' => $error->getMessage()];
    }
    echo json_encode($response, JSON_THROW_ON_ERROR), "\n";
}
