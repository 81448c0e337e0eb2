from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._analysis import Analysis


def in_python_terms(message: str) -> str:
    """The engine's messages name the command line's flags: "--min-face" becomes "`min_face`"."""
    return re.sub(r"(?<![^\s(])--([a-z][a-z-]*)(?![\w./])", lambda flag: f"`{flag[1].replace('-', '_')}`", message)


class Error(Exception):
    """Anything that Mien could not do. The message names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(in_python_terms(message))


class UsageError(Error, ValueError):
    """An option or a frame makes no sense."""


class ServerError(Error, ConnectionError):
    """The server refused the call, or went away."""


class InputError(Error):
    """Some inputs failed. The others were analysed."""

    #: The cause for each source that failed.
    failures: dict[str, str]
    #: All that was found, with the rows that the failed inputs gave.
    analysis: Analysis
