"""C-CDA documents: their coded entries, and the narrative of sections that have none."""

from collections.abc import Iterator
from functools import cache
from math import isfinite

from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError
from trialsieve.common.xml import Element
from trialsieve.patients.formats.builder import RecordBuilder
from trialsieve.patients.formats.fields import daily_dose, minute_of
from trialsieve.patients.formats.markup import markup_text
from trialsieve.patients.model import Address
from trialsieve.patients.record import Code, Entry, EntryKind, Record, State
from trialsieve.patients.terms import answer_in_words

_NAMESPACES = {"": "urn:hl7-org:v3", "sdtc": "urn:hl7-org:sdtc"}
_TEMPLATE = "2.16.840.1.113883.10.20.22.4."
_PROBLEM, _ALLERGY, _FAMILY = (_TEMPLATE + number for number in ("4", "7", "46"))
_RESULTS = frozenset(
    _TEMPLATE + number for number in ("2", "27", "38", "67", "69", "74", "78", "85")
)
_SYSTEMS = {"2.16.840.1.113883.6.1": "LOINC"}
_INTENDED = frozenset(["INT", "RQO", "PRP", "ARQ", "PRMS", "APT"])
_ENDED = frozenset(["completed", "aborted", "suspended", "held"])
_PLAN_SECTION, _FAMILY_SECTION = "18776-5", "10157-6"
# Their own titles vary, and these must be known as headings.
_TITLES = {_FAMILY_SECTION: "Family history", "48765-2": "Allergies", _PLAN_SECTION: "Plan"}
# Their narrative says more than their entries do: history, course, assessment, complaint.
_PROSE_SECTIONS = frozenset(
    ["10164-2", "8648-8", "51848-0", "51847-2", "10154-3", "46239-0", "29299-5", "42349-1"]
)
# Advance directives, encounters, payers, instructions, goals.
_ADMINISTRATIVE_SECTIONS = frozenset(["42348-3", "46240-8", "48768-6", "69730-0", "61146-7"])
_HOURS = {"h": 1, "d": 24}


def read_ccda(root: Element, name: str, fallback_id: str) -> Record:
    roles = root.findall("recordTarget/patientRole", _NAMESPACES)
    if len(roles) != 1:
        raise InputError(
            name, f"is about {len(roles)} patients; a C-CDA document must be about one"
        )
    builder = RecordBuilder(fallback_id, name)
    _describe(builder, roles[0])
    reader = _Reader(builder, root)
    for section in root.iterfind(".//section", _NAMESPACES):
        reader.add_section(section)
    if root.find(".//nonXMLBody", _NAMESPACES) is not None:
        raise InputError(
            name, "holds an attached file in place of sections; save that file and pass it"
        )
    return builder.build()


def _get(element: Element, path: str, attribute: str) -> str:
    found = element.find(path, _NAMESPACES)
    return "" if found is None else found.get(attribute, "")


def _text(element: Element, path: str) -> str:
    return (element.findtext(path, "", _NAMESPACES) or "").strip()


def _code(element: Element) -> Code:
    system = element.get("codeSystem", "")
    return Code(_SYSTEMS.get(system, system), element.get("code", ""))


def _began(act: Element) -> Interval | None:
    return _day(act, "effectiveTime") or _day(act, "effectiveTime/low")


def _day(element: Element, path: str) -> Interval | None:
    return Interval.parse(_get(element, path, "value")[:8])


def _minute(act: Element) -> int:
    stamp = _get(act, "effectiveTime", "value") or _get(act, "effectiveTime/low", "value")
    return minute_of(f"T{stamp[8:10]}:{stamp[10:12]}")


def _number(element: Element, path: str) -> float | None:
    try:
        value = float(_get(element, path, "value"))
    except ValueError:
        return None
    return value if isfinite(value) else None


def _describe(builder: RecordBuilder, role: Element) -> None:
    builder.born = _day(role, "patient/birthTime")
    builder.sex = _get(role, "patient/administrativeGenderCode", "code")
    builder.deceased = _get(role, "patient/sdtc:deceasedInd", "value") == "true"
    builder.identifiers = [
        " ".join(map(str, name.itertext()))
        for path in ("patient/name", "patient/guardian/guardianPerson/name")
        for name in role.iterfind(path, _NAMESPACES)
    ]
    builder.identifiers += [id.get("extension", "") for id in role.iterfind("id", _NAMESPACES)]
    parts = ("city", "state", "postalCode", "country")
    city, state, postcode, country = (_text(role, f"addr/{part}") for part in parts)
    builder.address = Address(city, state, postcode, country) if city or postcode else None


class _Reader:
    def __init__(self, builder: RecordBuilder, root: Element) -> None:
        self.builder = builder
        self.written = _day(root, "effectiveTime")
        self.narrative = {f"#{part.get('ID')}": part for part in root.iterfind(".//*[@ID]")}
        self.cited = cache(self._cited)
        self.time_of_group = cache(lambda group: (_began(group), _minute(group)))
        self.of_others = {subject.getparent() for subject in root.iter("{urn:hl7-org:v3}subject")}

    def add_section(self, section: Element) -> None:
        code = _get(section, "code", "code")
        if section in self.of_others and code != _FAMILY_SECTION:
            self.builder.skip("section", "it is about someone else", self._source(section))
            return
        if code in _ADMINISTRATIVE_SECTIONS:
            self.builder.skip("section", "it is administrative", self._source(section))
            return
        coded = False
        for element in section.iterfind("entry", _NAMESPACES):
            entries = list(self._entries(element, is_plan=code == _PLAN_SECTION))
            for entry in entries:
                self.builder.add(entry)
            if not entries:
                self.builder.skip("entry", "this kind of entry is not read", self._source(element))
            coded |= bool(entries)
        text = section.find("text", _NAMESPACES)
        is_wanted = not coded or code in _PROSE_SECTIONS
        if text is not None and is_wanted and (prose := markup_text(text)):
            title = _TITLES.get(code) or _text(section, "title")
            source = self._source(section)
            self.builder.add(Entry(f"{title}:\n{prose}", source, recorded=self.written))

    def _source(self, element: Element) -> str:
        return f"{self.builder.source}, line {element.sourceline}"

    def _entries(self, parent: Element, *, is_plan: bool) -> Iterator[Entry]:
        for act in parent.iter("{*}observation", "{*}substanceAdministration", "{*}procedure"):
            templates = {
                template.get("root") for template in act.iterfind("templateId", _NAMESPACES)
            }
            tag = str(act.tag).rpartition("}")[2]
            is_relatives = not self.of_others.isdisjoint((act, *act.iterancestors()))
            if _get(act, "statusCode", "code") in ("nullified", "cancelled"):
                continue
            if _FAMILY in templates or (is_relatives and _PROBLEM in templates):
                if act.get("negationInd") != "true":
                    yield self._entry(act, EntryKind.FAMILY, "value")
            elif is_relatives:
                continue
            elif tag != "observation":
                is_remedy_for_reaction = any(True for _ in act.iterancestors("{*}observation"))
                if not is_remedy_for_reaction:
                    yield self._treatment(act, is_drug=tag != "procedure", is_plan=is_plan)
            elif _PROBLEM in templates or _ALLERGY in templates:
                yield self._problem(act, is_allergy=_ALLERGY in templates)
            elif templates & _RESULTS and act.get("moodCode") == "EVN":
                yield from self._result(act)

    def _entry(self, act: Element, kind: EntryKind, path: str) -> Entry:
        codes = [
            *act.findall(path, _NAMESPACES)[:1],
            *act.findall(f"{path}/translation", _NAMESPACES),
        ]
        return Entry(
            self._label(act, path),
            self._source(act),
            kind,
            tuple(_code(code) for code in codes if code.get("code")),
            State.ABSENT if act.get("negationInd") == "true" else State.UNSTATED,
            recorded=self.written,
            began=_began(act),
            ended=_day(act, "effectiveTime/high"),
            minute=_minute(act),
        )

    def _label(self, act: Element, path: str) -> str:
        return (
            _get(act, path, "displayName")
            or _text(act, f"{path}/originalText")
            or _get(act, f"{path}/translation", "displayName")
            or self.cited(_get(act, f"{path}/originalText/reference", "value"))
        )

    def _cited(self, reference: str) -> str:
        part = self.narrative.get(reference)
        return "" if part is None else " ".join(markup_text(part).split())

    def _problem(self, act: Element, *, is_allergy: bool) -> Entry:
        entry = (
            self._entry(act, EntryKind.ALLERGY, "participant/participantRole/playingEntity/code")
            if is_allergy
            else self._entry(act, EntryKind.CONDITION, "value")
        )
        if entry.state is State.ABSENT:
            if is_allergy and not (entry.text or entry.codes):
                drugs_only = _get(act, "value", "code") in ("416098002", "419511003")
                return replace(entry, text=f"No known {'drug ' * drugs_only}allergies")
            return entry
        concern = next(act.iterancestors("{*}act"), None)
        status = "" if concern is None else _get(concern, "statusCode", "code")
        ended_some_day = _get(act, "effectiveTime/high", "nullFlavor") == "UNK"
        if entry.ended or ended_some_day or status == "completed":
            return replace(entry, state=State.RESOLVED)
        return replace(entry, state=State.ACTIVE if status == "active" else State.UNSTATED)

    def _treatment(self, act: Element, *, is_drug: bool, is_plan: bool) -> Entry:
        path = "consumable/manufacturedProduct/manufacturedMaterial/code" if is_drug else "code"
        entry = self._entry(act, EntryKind.DRUG if is_drug else EntryKind.PROCEDURE, path)
        status = _get(act, "statusCode", "code")
        if entry.state is State.ABSENT:
            return entry
        # In a list of medicines, the mood "intended" means prescribed.
        if is_plan or (not is_drug and act.get("moodCode") in _INTENDED):
            return replace(entry, state=State.PLANNED)
        once = _day(act, "effectiveTime")
        if (once or not is_drug) and status == "active":
            return replace(entry, state=State.ACTIVE)
        if once or not is_drug:
            return replace(entry, state=State.ENDED, ended=entry.ended or once)
        has_ended = status in _ENDED and (entry.ended or status != "completed")
        return replace(entry, state=State.ENDED if has_ended else State.UNSTATED, detail=_dose(act))

    def _result(self, act: Element) -> Iterator[Entry]:
        entry = replace(self._entry(act, EntryKind.OBSERVATION, "code"), ended=None)
        group = next(act.iterancestors("{*}organizer"), None)
        if entry.began is None and group is not None:
            began, minute = self.time_of_group(group)
            entry = replace(entry, began=began, minute=minute)
        if (value := _number(act, "value")) is not None:
            normal = "referenceRange/observationRange/value"
            yield replace(
                entry,
                value=value,
                unit=_get(act, "value", "unit"),
                low=_number(act, f"{normal}/low"),
                high=_number(act, f"{normal}/high"),
            )
        elif entry.state is not State.ABSENT:
            words = (
                answer_in_words(_get(act, "value", "code"))
                or self._label(act, "value")
                or _text(act, "value")
            )
            if words:
                yield replace(entry, detail=words)


def _dose(act: Element) -> str:
    amount, unit = _number(act, "doseQuantity"), _get(act, "doseQuantity", "unit")
    period = "effectiveTime/period"
    hours = (_number(act, period) or 0) * _HOURS.get(_get(act, period, "unit"), 0)
    return daily_dose(amount, unit, 24 / hours if hours else 0) if amount and "g" in unit else ""
