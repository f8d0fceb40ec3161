"""Where one statement ends and the next begins, in prose, lists and forms."""

from trialsieve.clinical.tokens import Tokens, places_of

BULLETS = frozenset("-*•·–—▪●◦")
_ENDS = frozenset(".!?\n")
_SHORTENED = frozenset({"dr", "mr", "mrs", "ms", "st", "vs", "approx", "prof", "incl"})
_UNFINISHED = frozenset(
    {",", "and", "or", "nor", "of", "for", "with", "to", "the", "any", "denies"}
)
WRAP_WIDTH = 45  # a shorter line was ended on purpose


def sentences(tokens: Tokens) -> list[tuple[int, int]]:
    """Half-open token spans that cover the text. A list item or a form line is a sentence."""
    spans: list[tuple[int, int]] = []
    first = line_start = 0
    for at in places_of(_ENDS, tokens.words):
        word = tokens.words[at]
        if word == "\n":
            ends = not _is_wrapped(tokens, at, tokens.starts[at] - line_start)
            line_start = tokens.ends[at]
        else:
            ends = _is_full_stop(tokens, at)
        if ends:
            if spans and first == at and word == "\n":
                first = spans.pop()[0]
            spans.append((first, at + 1))
            first = at + 1
    if first < len(tokens):
        spans.append((first, len(tokens)))
    return spans


def _is_wrapped(tokens: Tokens, at: int, width: int) -> bool:
    following = tokens.words[at + 1 : at + 6]
    if not at or not following or not following[0].isalnum() or tokens.words[at - 1] in _ENDS:
        return False
    if ":" in following and "\n" not in following[: following.index(":")]:
        return False
    is_answer = tokens.words[at - 2] == ":"
    return (tokens.words[at - 1] in _UNFINISHED and not is_answer) or (
        width >= WRAP_WIDTH and tokens.written[at + 1][0].islower()
    )


def _is_full_stop(tokens: Tokens, at: int) -> bool:
    if not at or at + 1 == len(tokens):
        return True
    before, after = tokens.written[at - 1], tokens.written[at + 1]
    touches = tokens.ends[at] == tokens.starts[at + 1]
    if tokens.words[at] == "?":
        # "?pneumonia" is a doubt, and "Smoker? No" is one line of a form.
        return not touches and after.lower() not in ("no", "yes", "none", "never", "unknown")
    if touches and after != "\n":
        return len(before) > 1 and after.istitle() and len(after) > 1
    if before.lower() in _SHORTENED:
        return before == "MS" or after == "\n"
    # "E. coli", "b.i.d. for pain"; but "hepatitis B. She" and "stage I. No".
    return not (len(before) == 1 and before.isalpha() and after[0].islower())
