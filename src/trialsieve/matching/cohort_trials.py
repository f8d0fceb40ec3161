"""The trials that a user names for screening: a file of one or several, or a list of IDs."""

import re
from collections.abc import Callable

from trialsieve.common.errors import InputError, OnError, TrialsieveError, stop
from trialsieve.common.files import Source
from trialsieve.common.tables import TABLE_SUFFIXES
from trialsieve.index.reader import NoIndexError
from trialsieve.matching.api import Index
from trialsieve.trials.model import REGISTRY_ID, Trial
from trialsieve.trials.portfolio import read_portfolio
from trialsieve.trials.reading import parse_record, read_one_trial, records_of

_SHAPE_OF_AN_ID = re.compile(r"(?=\D{0,30}\d)[\w./-]{3,40}")
_FIRST_WORD = re.compile(r"(?m)^[^\w\n]{0,20}(?:\d{1,4}[.)] )?(\S+)")


def trials_in(source: Source, index: Callable[[], Index], on_error: OnError = stop) -> list[Trial]:
    """Never empty. Only a list of IDs needs an index."""
    faults: list[InputError] = []
    records = records_of(source, faults.append)
    trials = [trial for record in records for trial in parse_record(record, faults.append)]
    if trials:
        for fault in faults:
            on_error(fault)
        return trials
    if ids := _listed_ids(source, index):
        return _look_up(ids, index(), source.name, on_error)
    return [read_one_trial(source)]  # Bare criteria, or else the cause of the failure.


def _listed_ids(source: Source, index: Callable[[], Index]) -> list[str]:
    """Bare criteria can be split at commas too, and can mention a trial; a list leads with one."""
    try:
        ids = sorted(read_portfolio(source))
        if source.suffix in TABLE_SUFFIXES:
            return ids
        openings = " ".join(_FIRST_WORD.findall(source.read_text())).upper()
    except InputError:
        return []
    opening_words = set(re.split(r"[\s,;\"'\]?]", openings)) | set(REGISTRY_ID.findall(openings))
    leading = [name for name in ids if name.split()[0].upper() in opening_words]
    if not leading:
        return []
    if any(map(REGISTRY_ID.fullmatch, leading)) or all(map(_SHAPE_OF_AN_ID.fullmatch, ids)):
        return ids
    try:
        return ids if any(name in index() for name in leading) else []
    except NoIndexError:
        return []


def _look_up(ids: list[str], index: Index, file: str, on_error: OnError) -> list[Trial]:
    trials, missing = [], []
    for name in ids:
        try:
            trials.append(index.trial(name))
        except TrialsieveError as error:
            missing.append(InputError(file, str(error)))
    if not trials:  # It may be a file of patients, so nothing in it is quoted.
        raise InputError(file, "lists no trial that is in the index")
    for fault in missing:
        on_error(fault)
    return trials
