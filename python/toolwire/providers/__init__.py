"""Requests for, and responses from, the three APIs. Nothing here does any I/O."""

from toolwire.providers._base import Provider, Request
from toolwire.providers.anthropic_messages import AnthropicMessages
from toolwire.providers.chat_completions import ChatCompletions
from toolwire.providers.openai_responses import OpenAIResponses

__all__ = ["AnthropicMessages", "ChatCompletions", "OpenAIResponses", "Provider", "Request"]
