"""Asking an NLI model whether a passage entails a statement."""

from dataclasses import dataclass
from functools import lru_cache

from engine.models.local.loading import load_judge

_MAX_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Inference:
    entailment: float
    contradiction: float
    """Zero for a model that only tells entailment from the rest."""


# One pair at a time: on a CPU a batch gains little, and its padding would let an item's score
# depend on the items beside it.
@lru_cache(maxsize=4096)
def infer(model: str, passage: str, statement: str) -> Inference:
    loaded = load_judge(model)
    import torch

    inputs = loaded.tokenizer(
        passage.encode(errors="replace").decode(),
        statement.encode(errors="replace").decode(),
        truncation=True,
        max_length=min(_MAX_TOKENS, loaded.max_tokens),
        return_tensors="pt",
    )
    with torch.inference_mode():
        chances = loaded.network(**inputs).logits[0].softmax(-1).tolist()
    named = {name.lower(): chances[i] for i, name in loaded.network.config.id2label.items()}
    return Inference(named["entailment"], named.get("contradiction", 0.0))
