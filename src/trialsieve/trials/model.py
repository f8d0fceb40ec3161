"""A trial, whichever format it came from. Field names are part of the stored format."""

import re
from datetime import date
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.times import DAYS_IN

AgeUnit = Literal["year", "month", "week", "day", "hour", "minute"]
REGISTRY_ID = re.compile(r"NCT\d{8}")


class Status(StrEnum):
    RECRUITING = "recruiting"
    NOT_YET_RECRUITING = "not_yet_recruiting"
    ENROLLING_BY_INVITATION = "enrolling_by_invitation"
    ACTIVE_NOT_RECRUITING = "active_not_recruiting"
    SUSPENDED = "suspended"
    COMPLETED = "completed"
    TERMINATED = "terminated"
    WITHDRAWN = "withdrawn"
    AVAILABLE = "available"
    NO_LONGER_AVAILABLE = "no_longer_available"
    TEMPORARILY_NOT_AVAILABLE = "temporarily_not_available"
    APPROVED_FOR_MARKETING = "approved_for_marketing"
    WITHHELD = "withheld"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return self.replace("active_", "active, ").replace("_", " ").capitalize()


OPEN_STATUSES = frozenset(
    {Status.RECRUITING, Status.NOT_YET_RECRUITING, Status.ENROLLING_BY_INVITATION, Status.AVAILABLE}
)
_SITE_NOT_CLOSED = OPEN_STATUSES | {None, Status.UNKNOWN}


class Phase(StrEnum):
    EARLY_1 = "early1"
    ONE = "1"
    TWO = "2"
    THREE = "3"
    FOUR = "4"


class StudyType(StrEnum):
    INTERVENTIONAL = "interventional"
    OBSERVATIONAL = "observational"
    EXPANDED_ACCESS = "expanded_access"


class AgeBound(Struct, frozen=True):
    """As written, in completed units: a maximum of 65 years admits someone of 65 and a half."""

    value: float
    unit: AgeUnit = "year"

    @property
    def days(self) -> float:
        return self.value * DAYS_IN[self.unit]

    def __str__(self) -> str:
        return f"{self.value:g} {self.unit}{'' if self.value == 1 else 's'}"


class Contact(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str = ""
    phone: str = ""
    email: str = ""


class Site(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str = ""
    city: str = ""
    state: str = ""
    postcode: str = ""
    country: str = ""
    status: Status | None = None
    """None where the site follows the trial's status."""
    latitude: float | None = None
    longitude: float | None = None
    contacts: tuple[Contact, ...] = ()


class Intervention(Struct, frozen=True, omit_defaults=True):
    name: str
    type: str = ""
    other_names: tuple[str, ...] = ()


class Trial(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str = ""
    criteria: str = ""
    """As written, indentation included."""
    official_title: str = ""
    summary: str = ""
    description: str = ""
    conditions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    mesh_terms: tuple[str, ...] = ()
    mesh_ancestors: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    minimum_age: AgeBound | None = None
    maximum_age: AgeBound | None = None
    sex: Literal["female", "male"] | None = None
    """None where either may take part."""
    healthy_volunteers: bool | None = None
    study_type: StudyType | None = None
    purpose: str = ""
    """The registry's primary purpose, such as `treatment` or `supportive_care`."""
    phases: tuple[Phase, ...] = ()
    status: Status = Status.UNKNOWN
    start_date: date | None = None
    completion_date: date | None = None
    updated: date | None = None
    sponsor: str = ""
    sites: tuple[Site, ...] = ()
    contacts: tuple[Contact, ...] = ()
    local: bool = False
    """A site's own protocol, which a sync never touches."""

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def possible_sites(self) -> tuple[Site, ...]:
        """An open trial's sites that have not closed; all the sites of any other trial."""
        if not self.is_open:
            return self.sites
        return tuple(site for site in self.sites if site.status in _SITE_NOT_CLOSED)

    def status_at(self, site: Site) -> Status:
        """A site cannot be further open than its trial."""
        has_own = self.is_open and site.status is not Status.RECRUITING
        return (site.status if has_own else None) or self.status

    @property
    def url(self) -> str | None:
        registered = REGISTRY_ID.fullmatch(self.id)
        return f"https://clinicaltrials.gov/study/{self.id}" if registered else None
