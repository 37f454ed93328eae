"""Reads a report into its sentences and the pages that each cites."""

from engine.sources.citations.sentences import read_sentences

__all__ = ["read_sentences"]
