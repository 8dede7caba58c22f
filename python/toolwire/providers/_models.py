"""What is known of a model from its id, in any host's spelling. Later versions inherit from earlier ones."""

from __future__ import annotations

import re

# The lookahead keeps a date, as in claude-sonnet-4-20250514, from passing for a minor version.
_CLAUDE = r"claude-(?:([a-z]+)-)?(\d{1,2})(?!\d)(?:[-.](\d{1,2})(?!\d))?"
# Azure spells 3.5 as 35.
_GPT = r"gpt-(?!35)(\d{1,2})(?!\d)(?:\.(\d{1,2}))?"


def claude_can_search(model: str) -> bool:
    return _claude(model)[1] >= (4, 5)


def claude_binds_thinking(model: str) -> bool:
    """Whether the model refuses its own thinking once anything before that has changed."""
    family, version = _claude(model)
    return version >= ((5, 1) if family in ("fable", "mythos") else (5, 5))


def gpt_can_search(model: str) -> bool:
    found = re.search(_GPT, model.lower())
    return bool(found and (int(found[1]), int(found[2] or 0)) >= (5, 4) and "gpt-5.4-nano" not in model.lower())


def vendor(model: str) -> str:
    """Return "openai" or "anthropic" for their models, and otherwise the word that the model's name starts with."""
    name = model.lower().rpartition("/")[2]
    name = re.sub(r"^(ft:|(us|us-gov|eu|apac|jp|au|ca|global)\.)", "", name)  # Fine-tunes and Bedrock's regions.
    if "claude" in name:
        return "anthropic"
    if re.search(r"\b(chat)?gpt-(?!oss)|^o\d|^codex-", name):
        return "openai"
    word = re.search("[a-z]+", name)
    return word[0] if word else "unknown"


def owner(model: str) -> str:
    """Return the default provider id. A gateway adds fields of its own, which the vendor does not know."""
    is_routed = model.count("/") == 1 and not model.startswith(("models/", "arn:"))
    return f"{vendor(model)}-gateway" if is_routed else vendor(model)


def _claude(model: str) -> tuple[str, tuple[int, int]]:
    found = re.search(_CLAUDE, model.lower())
    return (found[1] or "", (int(found[2]), int(found[3] or 0))) if found else ("", (0, 0))
