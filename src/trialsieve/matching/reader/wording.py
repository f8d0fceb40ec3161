"""Users' text on its way into a prompt, and its size in tokens."""

import re

from trialsieve.common.text import one_line

_PIECE = re.compile(r"[A-Za-z]{1,5}|\S|\n| (?=\d)")
# Servers read <|im_start|>, </s> or [INST] in a message as the start of another speaker's turn.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜/A-Za-z])|\[(?=/?[A-Z_]{4,30}\])")
_MASK = re.compile(r"\*{4,}")


def as_data(text: str) -> str:
    """On one line and without control tokens, so it cannot pass for another part of the prompt."""
    return _MASK.sub("***", _CONTROL_TOKEN.sub(r"\g<0> ", one_line(text)))


def estimated_tokens(text: str) -> int:
    """On the high side: every digit and sign is one, and so are each five letters of a word."""
    return len(_PIECE.findall(text))
