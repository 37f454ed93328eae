"""Errors that are meant for people. Each message says what happened, where, and what to do."""


class TiebreakError(Exception):
    """Work could not be done. Commands show the message and exit with status 1."""


class InputError(TiebreakError):
    """A file, name or option is wrong. Commands show the message and exit with status 2."""
