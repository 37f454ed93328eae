"""The published bundle: writing it, checking it, and opening it in another store."""

from engine.exchange.bundle.files import is_bundle
from engine.exchange.bundle.importing import import_bundle, import_recordings

__all__ = ["import_bundle", "import_recordings", "is_bundle"]
