"""A patient's trials put to the model: from the cache if they can be, else several to a request."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import NamedTuple

from trialsieve.matching.reader.asking import Asker
from trialsieve.matching.reader.excerpts import Record
from trialsieve.matching.reader.judging import Reading
from trialsieve.matching.reader.prompts import Prompt, TrialPart, in_parts, trials_prompt
from trialsieve.matching.reader.replies import TrialAnswer, answers_in
from trialsieve.matching.reader.report import Fault, ReaderError
from trialsieve.matching.reader.settings import ReaderSettings, Task


class _Question(NamedTuple):
    reading: Reading
    places: list[int]
    """Of the criteria asked about. A trial with many makes several questions."""
    part: TrialPart
    prompt: Prompt
    """As it is asked alone."""
    key: str


class Questioner:
    def __init__(self, settings: ReaderSettings, asker: Asker, record: Record) -> None:
        self._settings, self._asker, self._record = settings, asker, record
        self._scored = Task.SCORE in settings.tasks

    def fill(self, readings: Sequence[Reading], on_done: Callable[[int], None]) -> None:
        """The first trials are asked about first, so they are the ones that a budget covers."""
        waiting = []
        for question in (q for reading in readings for q in self._questions(reading)):
            if saved := self._asker.recall(question.key, TrialAnswer):
                question.reading.take(question.places, saved, question.prompt.excerpt)
            else:
                waiting.append(question)
        groups = list(self._groups(waiting))
        pool = ThreadPoolExecutor(self._settings.concurrency)
        try:
            for group, answers in zip(groups, pool.map(self._answers, groups), strict=True):
                for question, answer in zip(group, answers, strict=True):
                    question.reading.take(question.places, answer, question.prompt.excerpt)
                del waiting[: len(group)]
                if waiting:
                    on_done(len(readings) - len({id(question.reading) for question in waiting}))
        finally:
            pool.shutdown(cancel_futures=True)
        on_done(len(readings))

    def _questions(self, reading: Reading) -> Iterator[_Question]:
        trial, criteria = reading.trial, reading.by_rules.criteria
        if reading.is_closed and not self._settings.all_criteria:
            return
        judged = Task.CRITERIA in self._settings.tasks
        wanted = reading.places_to_ask(self._settings.all_criteria) if judged else []
        for places in in_parts(criteria, wanted, self._settings.context):
            if places or self._scored:
                part = TrialPart(trial, [criteria[place] for place in places])
                prompt = self._prompt([part])
                key = self._asker.key(prompt, (trial.id, trial.criteria))
                yield _Question(reading, places, part, prompt, key)

    def _groups(self, questions: Sequence[_Question]) -> Iterator[list[_Question]]:
        """Trials share a request, and so one copy of the record, only where all of it fits."""
        most = min(self._settings.batch, ceil(len(questions) / self._settings.concurrency))
        group: list[_Question] = []
        for question in questions:
            parts = [member.part for member in (*group, question)]
            if group and (len(group) == most or not self._prompt(parts).excerpt.whole):
                yield group
                group = []
            group.append(question)
        if group:
            yield group

    def _answers(self, group: list[_Question]) -> Sequence[TrialAnswer | Fault]:
        parts = [question.part for question in group]
        try:
            reply = self._asker.ask(self._prompt(parts) if group[1:] else group[0].prompt)
        except ReaderError as error:
            if len(group) == 1:
                return [error.fault]
            # One by one, so that no trial fails on another's account.
            return [answer for question in group for answer in self._answers([question])]
        answers = answers_in(reply, tuple(len(part.criteria) for part in parts))
        for question, answer in zip(group, answers, strict=True):
            self._asker.remember(question.key, answer)
        return answers

    def _prompt(self, parts: Sequence[TrialPart]) -> Prompt:
        return trials_prompt(self._record, parts, self._scored, self._settings.context)
