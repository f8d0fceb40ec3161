"""The site that a patient would go to."""

import math

from msgspec import Struct

from trialsieve.index.locations import site_country
from trialsieve.matching.filters import Filters
from trialsieve.patients.model import Patient
from trialsieve.places.distance import Place, distances_km
from trialsieve.places.geocoding import locate
from trialsieve.trials.model import Contact, Site, Status, Trial

_TAKING_PATIENTS = (Status.RECRUITING, Status.AVAILABLE)


class NearestSite(Struct, frozen=True):
    site: Site
    distance_km: float | None
    """In a straight line, between the centres of towns or postcodes."""
    contact: Contact | None
    """The site's own, or else the trial's."""
    status: Status
    """Of the trial at this site."""

    @property
    def label(self) -> str:
        site = self.site
        place = ", ".join(filter(None, (site.name, site.city, site.state, site.country)))
        distance = "" if self.distance_km is None else f"{self.distance_km:,.0f} km; "
        return f"{place or 'Unnamed site'} ({distance}{self.status.label.lower()})"

    @property
    def contact_line(self) -> str:
        contact = self.contact or Contact()
        return ", ".join(filter(None, (contact.name, contact.phone, contact.email)))


def nearest_site(trial: Trial, patient: Patient, filters: Filters) -> NearestSite | None:
    """Among the sites that the filters allow, the nearest that recruits, or else the nearest."""
    sites = trial.possible_sites
    if not sites:
        return None
    origin, countries = filters.origin(patient), filters.country_codes
    reach = math.inf if filters.within_km is None else filters.within_km

    def order(choice: tuple[Site, float]) -> tuple[bool, bool, bool, bool, float, bool]:
        site, km = choice
        unplaced = math.isnan(km)
        return (
            bool(countries) and site_country(site) not in countries,
            km > reach,
            unplaced and reach < math.inf,
            trial.status_at(site) not in _TAKING_PATIENTS,
            math.inf if unplaced else km,
            origin is not None and unplaced and site_country(site) != origin.country,
        )

    site, km = min(zip(sites, _distances(sites, origin), strict=True), key=order)
    contacts = site.contacts + trial.contacts
    # A site often lists its investigator first, by name alone.
    contact = min(contacts, key=lambda c: not (c.phone or c.email), default=None)
    return NearestSite(
        site, None if math.isnan(km) else round(km, 1), contact, trial.status_at(site)
    )


def _distances(sites: tuple[Site, ...], origin: Place | None) -> list[float]:
    """NaN where there is none."""
    if origin is None:
        return [math.nan] * len(sites)
    places = [locate(site) or Place(math.nan, math.nan) for site in sites]
    km = distances_km(origin, [p.latitude for p in places], [p.longitude for p in places])
    return list(km.tolist())
