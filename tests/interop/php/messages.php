<?php

declare(strict_types=1);

use Google\Protobuf\Any;
use Toolwire\V1\{Conversation, FunctionDeclaration, JsonPayload, Message, MessagePart};
use Toolwire\V1\{ModelConfig, ProviderData, Role, SearchKind};

// The schema stays text: json_decode would turn {} into [] and round big integers.
function declareFunction(string $name, string $description, string $schema, ?bool $deferLoading): FunctionDeclaration
{
    $declaration = new FunctionDeclaration(['name' => $name, 'description' => $description]);
    $declaration->setParametersJson($schema);
    return $deferLoading === null ? $declaration : $declaration->setDeferLoading($deferLoading);
}

function packJson(string $providerId, string $dataJson): ProviderData
{
    $payload = new Any();
    $payload->pack(new JsonPayload(['data_json' => $dataJson]));
    return new ProviderData(['provider_id' => $providerId, 'payload' => $payload]);
}

function unpackJson(ProviderData $data, string $providerId): string
{
    if ($data->getProviderId() !== $providerId) {
        throw new UnexpectedValueException("the data belongs to {$data->getProviderId()}");
    }
    $payload = $data->getPayload()?->unpack();
    if (!$payload instanceof JsonPayload) {
        throw new UnexpectedValueException('the data is not a JsonPayload');
    }
    return $payload->getDataJson();
}

// Edits in place: a copy made field by field would lose what a newer writer added.
function deferAll(ModelConfig $config): ModelConfig
{
    foreach ($config->getFunctionDeclarations() as $declaration) {
        $declaration->setDeferLoading(true);
    }
    return $config;
}

function reply(Conversation $conversation, string $text): Conversation
{
    $message = new Message(['role' => Role::ROLE_USER, 'parts' => [new MessagePart(['text' => $text])]]);
    return $conversation->setMessages([...$conversation->getMessages(), $message]);
}

/** @return list<array{string, string}> The namespace and name of each tool found, in the order first seen. */
function loadedTools(Conversation $conversation): array
{
    $tools = [];
    foreach ($conversation->getMessages() as $message) {
        foreach ($message->getParts() as $part) {
            if ($part->getSearch()?->getKind() === SearchKind::SEARCH_KIND_RESULT) {
                foreach ($part->getSearch()->getTools() as $tool) {
                    $pair = [$tool->getNamespace(), $tool->getName()];
                    $tools[json_encode($pair)] = $pair;
                }
            }
        }
    }
    return array_values($tools);
}
