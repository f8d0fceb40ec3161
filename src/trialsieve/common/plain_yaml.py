"""YAML in which every value is text, so that the ID 007 and the country NO stay as written."""

from collections.abc import Iterator

import yaml

from trialsieve.common.errors import InputError

MAX_DEPTH = 40
MAX_VALUES = 1_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def load_documents(text: str, name: str) -> list[object]:
    # YAML forbids what editors and word processors put in place of spaces.
    text = text.replace("\xa0", " ").expandtabs(2)
    try:
        _check_size(yaml.parse(text, _LOADER), name)
        nodes = yaml.compose_all(text, _LOADER)
        return [value for node in nodes if (value := _value(node, name))]
    except yaml.YAMLError as fault:
        mark = getattr(fault, "problem_mark", None)
        raise InputError(
            f"{name}, line {mark.line + 1}" if mark else name,
            "is not valid YAML: check the indentation, and put quotation marks round "
            "a value that has ': ' or starts with a symbol",
        ) from None


def _check_size(events: Iterator[yaml.Event], name: str) -> None:
    """Counts what aliases would expand to, before anything is built."""
    count = 0
    open_at: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in events:
        count += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_at.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_at.pop()
            sizes[anchor] = count - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) // 100
            count += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
        if len(open_at) > MAX_DEPTH or count > MAX_VALUES:
            raise InputError(name, f"passes the limit of {MAX_DEPTH} levels or {MAX_VALUES} values")


def _value(node: yaml.Node, name: str) -> object:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, name) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return node.value
    mapping: dict[str, object] = {}
    for key_node, item in node.value:
        key = str(_value(key_node, name))
        if key in mapping:
            raise InputError(
                f"{name}, line {key_node.start_mark.line + 1}",
                "repeats a field; put a line of --- between records",
            )
        mapping[key] = _value(item, name)
    return mapping
