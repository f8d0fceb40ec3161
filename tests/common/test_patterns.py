import re
from pathlib import Path

import trialsieve


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 ships, matches such a pattern wrongly."""
    possessive_group = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")
    sources = Path(trialsieve.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if possessive_group.search(path.read_text("utf-8"))] == []
