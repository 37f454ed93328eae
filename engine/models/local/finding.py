"""What a local judge found, before thresholds make a label of it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    score: float | None
    """From 0 to 1, in favour of the best label. None where there was nothing to read."""
    account: str
    """How the score came about, in plain words."""
    quote: str = ""
