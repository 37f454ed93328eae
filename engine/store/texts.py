"""Long texts, stored once by their hash."""

import hashlib

from engine.store.connection import Connection


def keep_text(db: Connection, text: str) -> str:
    sha256 = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    db.insert("texts", sha256, text)
    return sha256
