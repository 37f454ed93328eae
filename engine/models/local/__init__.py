"""Models that run on this machine. torch and transformers are imported on first use."""

from engine.models.local.generation import Generated, chat
from engine.models.local.hub import download, downloaded_mb, downloads, require
from engine.models.local.votes import judge

__all__ = ["Generated", "chat", "download", "downloaded_mb", "downloads", "judge", "require"]
