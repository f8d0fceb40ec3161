"""The stages or grades that a range or a bound stands for."""

from trialsieve.clinical.staging import Axis

TOP = {"stage": 4, "grade": 5, "T": 4, "N": 3, "M": 1}


def between(low: str, high: str) -> list[str]:
    """`1b` to `3a` is 1b, 1c, 1d, 2, 3a."""
    if not low[0].isdecimal() or not high[0].isdecimal():
        return [low, *(between("1", high) if high[0].isdecimal() else [high])]
    values = []
    for number in map(str, range(int(low[0]), int(high[0]) + 1)):
        first = low[1:2] if number == low[0] else ""
        last = high[1:2] if number == high[0] else ""
        if first in ("", "a") and not last:
            values.append(number)
        else:
            values += [number + letter for letter in "abcd" if first <= letter <= (last or "d")]
    return values or [low, high]


def bounded(axis: Axis, comparator: str, values: list[str]) -> tuple[str, ...]:
    """`> 2` is 3 and 4."""
    if comparator in ("", "=") or not values[0][0].isdecimal():
        return tuple(dict.fromkeys(values))
    if comparator[0] == ">":
        reach = between(values[0], str(TOP[axis]))
    else:
        reach = ["a", "is"] * (axis == "T") + between("0", values[-1])
    if "=" not in comparator:
        reach = [value for value in reach if not value.startswith(tuple(values))]
    return tuple(reach or values)
