"""The official SDK clients, wired to a mock instead of the network."""

import anthropic
import httpx2
import openai

from mock_providers import MockChat, MockMessages


def resource(mock, *, asynchronous=False):
    """Return the SDK resource, such as `client.messages`, whose requests reach `mock`."""
    http = (httpx2.AsyncClient if asynchronous else httpx2.Client)(transport=mock.transport())
    options = {"api_key": "unused", "http_client": http, "max_retries": 0}
    if isinstance(mock, MockMessages):
        return (anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic)(**options).messages
    client = (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(**options)
    return client.chat.completions if isinstance(mock, MockChat) else client.responses
