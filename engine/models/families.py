"""Tells a model's family from its name, whichever host serves it."""

import re

from engine.job.harness import Model
from engine.text.spelling import folded

_NAMES = {
    "anthropic": "claude anthropic sonnet opus haiku",
    "openai": "gpt chatgpt codex o1 o3 o4",
    "google": "gemini gemma google palm flan",
    "meta": "llama meta codellama bart",
    "mistral": "mistral mixtral codestral magistral ministral pixtral devstral",
    "deepseek": "deepseek",
    "qwen": "qwen qwq alibaba",
    "xai": "grok xai",
    "cohere": "cohere command",
    "perplexity": "sonar perplexity",
    "moonshot": "kimi moonshot",
    "zhipu": "glm zhipu",
    "amazon": "nova amazon titan",
    "microsoft": "phi microsoft",
    "smollm": "smollm",
    "minilm": "minilm",
    "deberta": "deberta",
    "overlap": "overlap",
}
_FAMILIES = {name: family for family, names in _NAMES.items() for name in names.split()}
_WORD = re.compile(r"\bo[134]\b|[a-z]+")

# These hosts serve their own models alone. "openai/" also stands for any compatible server.
_OWN_MODELS_ONLY = ("anthropic", "gemini", "deepseek", "xai", "mistral")


def family_in_name(name: str) -> str:
    """Empty where the name doesn't tell. The first word that does tell decides."""
    for word in _WORD.findall(name.lower().rpartition("/")[2]):
        if word in _FAMILIES:
            return _FAMILIES[word]
    host = name.partition("/")[0]
    return _FAMILIES[host] if host in _OWN_MODELS_ONLY else ""


def canonical_family(family: str) -> str:
    """So that "Llama 3" or "meta-llama" is the same family as that of a model called llama-4."""
    words = _WORD.findall(family.lower())
    # As in "Mistral AI" and "Open AI".
    for spelling in ([word for word in words if word != "ai"], ["".join(words)]):
        told = {_FAMILIES.get(word, word) for word in spelling}
        if len(told) == 1 and told <= _NAMES.keys():
            return told.pop()
    return folded(family)


def family_of(model: Model) -> str:
    return canonical_family(model.family) or family_in_name(model.model or model.name)
