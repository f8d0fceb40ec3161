"""A site's own protocol: named fields, whichever kind of file they came from."""

import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import TypeVar

from trialsieve.common.tables import column_key
from trialsieve.trials import fields, typed
from trialsieve.trials.model import Contact, Intervention, Site, Status, Trial

Value = TypeVar("Value")

_MAX_NESTING = 12


def _names(**others: str) -> dict[str, str]:
    """Each field under its own name, and under the other names that people give it."""
    return {name: field for field, names in others.items() for name in (field, *names.split())}


_CONTACT = _names(
    contact="contacts contact_name coordinator",
    phone="telephone contact_phone",
    email="e_mail contact_email",
)
_PLACE = _names(
    city="town site_city",
    state="province region",
    postcode="zip zip_code postal_code post_code",
    country="",
    latitude="lat",
    longitude="lon lng",
)
_SITE = _names(name="site facility", status="") | _PLACE | _CONTACT
FIELD_NAMES = (
    _names(
        id="protocol protocol_id protocol_number protocol_no study_id study_number trial_id",
        nct_id="nct nct_no nct_number",
        title="name brief_title short_title study_title protocol_title",
        criteria="eligibility eligibility_criteria inclusion_exclusion_criteria",
        inclusion="inclusions inclusion_criteria key_inclusion_criteria",
        exclusion="exclusions exclusion_criteria key_exclusion_criteria",
        conditions="condition disease diseases diagnosis indication",
        official_title="",
        summary="brief_summary",
        description="detailed_description",
        keywords="keyword",
        interventions="intervention drug drugs treatment treatments",
        ages="age age_range age_years",
        minimum_age="min_age age_min min_age_years minimum_age_years",
        maximum_age="max_age age_max max_age_years maximum_age_years",
        sex="gender",
        healthy_volunteers="",
        study_type="type",
        purpose="primary_purpose",
        phase="phases",
        status="overall_status study_status recruitment_status",
        start_date="",
        completion_date="",
        updated="last_updated",
        sponsor="",
        sites="site site_name facility location locations",
        site_status="",
    )
    | _PLACE
    | _CONTACT
)
SITE_FIELDS = frozenset({"sites", "site_status", *_PLACE.values(), *_CONTACT.values()})
ID_FIELDS = frozenset({"id", "nct_id"})
DATE_FIELDS = frozenset({"start_date", "completion_date", "updated"})
CRITERIA_FIELDS = ("inclusion", "exclusion", "criteria")


def field_named(name: str, names: Mapping[str, str] = FIELD_NAMES) -> str | None:
    """`minimum_age` for "Min. age" or `minimumAge`."""
    return names.get(column_key(name)) or names.get(
        column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    )


def likely_meant(name: str, names: Mapping[str, str] = FIELD_NAMES) -> str | None:
    key = column_key(name)
    if close := get_close_matches(key[:40], names, n=1, cutoff=0.85):
        return names[close[0]]
    words = [word.removesuffix("s") for word in key.split("_")]
    return next((names.get(word) for word in (*CRITERIA_FIELDS, "age") if word in words), None)


def has_criteria_field(names: Iterable[str]) -> bool:
    """A misspelt one counts, so that the slip is reported and the file is not passed over."""
    known = {name: field for name, field in FIELD_NAMES.items() if field in CRITERIA_FIELDS}
    return any(field_named(name, known) or likely_meant(name, known) for name in islice(names, 200))


class _Fields:
    """A misspelt or repeated name is an error, as passing over it could drop a criterion."""

    def __init__(self, given: object, names: Mapping[str, str]) -> None:
        if not isinstance(given, dict):
            raise ValueError("is not a set of named fields")
        self.values: dict[str, object] = {}
        for name, value in given.items():
            field = field_named(name, names)
            if field is None:
                meant = likely_meant(name, names)
                advice = f"did you mean '{meant}'?" if meant else "remove it"
                raise ValueError(f"{name[:40]!r} is not a field of a protocol: {advice}")
            if field in self.values:
                raise ValueError(f"has the field '{field}' twice")
            if value is not None and not (isinstance(value, str) and typed.is_blank(value)):
                self.values[field] = value

    def text(self, field: str) -> str:
        return _text(self.values.get(field, ""), field)

    def line(self, field: str) -> str:
        return " ".join(self.text(field).split())

    def parsed(self, field: str, parse: Callable[[str], Value | None]) -> Value | None:
        if not (text := ", ".join(self.texts(field))):
            return None
        try:
            return parse(text)
        except ValueError as fault:
            raise ValueError(f"{field}: {fault}") from None

    def items(self, field: str) -> list[object]:
        """A list, or one text with semicolons or line breaks between the items."""
        value = self.values.get(field, [])
        if isinstance(value, str):
            return [item for item in re.split(r"[;|\n]", value) if item.strip()]
        return value if isinstance(value, list) else [value]

    def texts(self, field: str) -> tuple[str, ...]:
        texts = (" ".join(_text(item, field).split()) for item in self.items(field))
        return tuple(filter(None, texts))


def read_protocol(given: object) -> Trial:
    """Raises ValueError, naming the field at fault."""
    protocol = _Fields(given, FIELD_NAMES)
    youngest, oldest = protocol.parsed("ages", typed.ages) or (None, None)
    trial = Trial(
        id=fields.parse_id(protocol.line("id") or protocol.line("nct_id")),
        title=protocol.line("title") or protocol.line("official_title"),
        criteria=fields.join_criteria(
            *(_outline(protocol.values.get(field, ""), field) for field in CRITERIA_FIELDS)
        ),
        official_title=protocol.line("official_title"),
        summary=fields.unwrap(protocol.text("summary")),
        description=fields.unwrap(protocol.text("description")),
        conditions=protocol.texts("conditions"),
        keywords=protocol.texts("keywords"),
        interventions=tuple(map(Intervention, protocol.texts("interventions"))),
        minimum_age=protocol.parsed("minimum_age", typed.age) or youngest,
        maximum_age=protocol.parsed("maximum_age", typed.age) or oldest,
        sex=protocol.parsed("sex", typed.sex),
        healthy_volunteers=protocol.parsed("healthy_volunteers", typed.yes_or_no),
        study_type=protocol.parsed("study_type", typed.study_type),
        purpose=fields.snake_case(protocol.text("purpose")),
        phases=protocol.parsed("phase", typed.phases) or (),
        status=protocol.parsed("status", typed.status) or Status.RECRUITING,
        start_date=protocol.parsed("start_date", typed.day),
        completion_date=protocol.parsed("completion_date", typed.day),
        updated=protocol.parsed("updated", typed.day),
        sponsor=protocol.line("sponsor"),
        sites=_sites(protocol),
        contacts=_contacts(protocol),
        local=True,
    )
    _check(trial)
    return trial


def _check(trial: Trial) -> None:
    if not (trial.criteria or trial.title or trial.conditions):
        raise ValueError("has no title, conditions or criteria")
    if trial.minimum_age and trial.maximum_age and trial.minimum_age.days > trial.maximum_age.days:
        raise ValueError("its minimum age is above its maximum age")


def _text(value: object, field: str) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"'{field}' must be text; put it in quotation marks")
    return "" if value is None else str(value).strip()


def _outline(value: object, field: str, depth: int = 0) -> str:
    """Lists as bullets. YAML takes `ECOG: 0 or 1` for a mapping, so that is written back."""
    if depth > _MAX_NESTING:
        raise ValueError(f"'{field}' is nested deeper than the limit of {_MAX_NESTING}")
    if isinstance(value, list):
        items = ((item, _outline(item, field, depth + 1)) for item in value)
        return "\n".join(
            textwrap.indent(text, "  ") if isinstance(item, list) else f"- {_hanging(text)}"
            for item, text in items
            if text
        )
    if isinstance(value, dict):
        parts = ((name, item, _outline(item, field, depth + 1)) for name, item in value.items())
        return "\n".join(
            f"{name}:\n{text}" if isinstance(item, list | dict) else f"{name}: {text}"
            for name, item, text in parts
        )
    return "" if value is None else fields.dedent(str(value))


def _hanging(text: str) -> str:
    return text.replace("\n", "\n  ")


def _sites(protocol: _Fields) -> tuple[Site, ...]:
    """A list of sites, or one site whose fields stand beside the protocol's."""
    place = {name: value for name, value in protocol.values.items() if name in _PLACE}
    if "site_status" in protocol.values:
        place["status"] = protocol.values["site_status"]
    listed = protocol.items("sites") or ([""] if place else [])
    given = (site if isinstance(site, dict) else {"name": site} | place for site in listed)
    return tuple(_site(_Fields(site, _SITE)) for site in given)


def _site(site: _Fields) -> Site:
    latitude = site.parsed("latitude", lambda text: typed.degrees(text, 90))
    longitude = site.parsed("longitude", lambda text: typed.degrees(text, 180))
    if (latitude is None) != (longitude is None):
        raise ValueError("a site needs both its latitude and its longitude, or neither")
    return Site(
        name=site.line("name"),
        city=site.line("city"),
        state=site.line("state"),
        postcode=site.line("postcode"),
        country=site.line("country"),
        status=site.parsed("status", typed.status),
        latitude=latitude,
        longitude=longitude,
        contacts=_contacts(site),
    )


def _contacts(owner: _Fields) -> tuple[Contact, ...]:
    beside = {name: value for name, value in owner.values.items() if name in ("phone", "email")}
    listed = owner.items("contact") or ([""] if beside else [])
    given = (entry if isinstance(entry, dict) else {"name": entry} | beside for entry in listed)
    contacts = (_Fields(entry, _CONTACT | {"name": "contact"}) for entry in given)
    return tuple(Contact(c.line("contact"), c.line("phone"), c.line("email")) for c in contacts)
