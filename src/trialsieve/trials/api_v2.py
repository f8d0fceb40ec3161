"""A study as ClinicalTrials.gov's API v2 gives it. Only the fields that we keep are declared."""

from msgspec import Struct

from trialsieve.trials import fields
from trialsieve.trials.model import Contact, Intervention, Site, Trial


class _Part(Struct, rename="camel", frozen=True, gc=False):
    pass


class _Identification(_Part, frozen=True):
    nct_id: str
    brief_title: str = ""
    official_title: str = ""


class _Date(_Part, frozen=True):
    date: str = ""


class _Status(_Part, frozen=True):
    overall_status: str = ""
    start_date_struct: _Date = _Date()
    completion_date_struct: _Date = _Date()
    last_update_post_date_struct: _Date = _Date()


class _Named(_Part, frozen=True):
    name: str = ""


class _Sponsors(_Part, frozen=True):
    lead_sponsor: _Named = _Named()


class _Description(_Part, frozen=True):
    brief_summary: str = ""
    detailed_description: str = ""


class _Conditions(_Part, frozen=True):
    conditions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


class _DesignInfo(_Part, frozen=True):
    primary_purpose: str = ""


class _Design(_Part, frozen=True):
    study_type: str = ""
    phases: tuple[str, ...] = ()
    design_info: _DesignInfo = _DesignInfo()


class _Intervention(_Named, frozen=True):
    type: str = ""
    other_names: tuple[str, ...] = ()


class _Arms(_Part, frozen=True):
    interventions: tuple[_Intervention, ...] = ()


class _Eligibility(_Part, frozen=True):
    eligibility_criteria: str = ""
    healthy_volunteers: bool | None = None
    sex: str = ""
    minimum_age: str = ""
    maximum_age: str = ""


class _Contact(_Named, frozen=True):
    phone: str = ""
    phone_ext: str = ""
    email: str = ""


class _GeoPoint(_Part, frozen=True):
    lat: float | None = None
    lon: float | None = None


class _Location(_Part, frozen=True):
    facility: str = ""
    status: str = ""
    city: str = ""
    state: str = ""
    zip: str = ""
    country: str = ""
    contacts: tuple[_Contact, ...] = ()
    geo_point: _GeoPoint = _GeoPoint()


class _Locations(_Part, frozen=True):
    central_contacts: tuple[_Contact, ...] = ()
    locations: tuple[_Location, ...] = ()


class _Protocol(_Part, frozen=True):
    identification_module: _Identification
    status_module: _Status = _Status()
    sponsor_collaborators_module: _Sponsors = _Sponsors()
    description_module: _Description = _Description()
    conditions_module: _Conditions = _Conditions()
    design_module: _Design = _Design()
    arms_interventions_module: _Arms = _Arms()
    eligibility_module: _Eligibility = _Eligibility()
    contacts_locations_module: _Locations = _Locations()


class _Mesh(_Part, frozen=True):
    term: str = ""


class _Browse(_Part, frozen=True):
    meshes: tuple[_Mesh, ...] = ()
    ancestors: tuple[_Mesh, ...] = ()


class _Derived(_Part, frozen=True):
    condition_browse_module: _Browse = _Browse()


class Study(_Part, frozen=True):
    protocol_section: _Protocol
    derived_section: _Derived = _Derived()


def read_study(study: Study) -> Trial:
    protocol = study.protocol_section
    names, status = protocol.identification_module, protocol.status_module
    eligibility, design = protocol.eligibility_module, protocol.design_module
    places = protocol.contacts_locations_module
    mesh = study.derived_section.condition_browse_module
    return Trial(
        id=fields.parse_id(names.nct_id),
        title=names.brief_title or names.official_title,
        official_title=names.official_title,
        summary=protocol.description_module.brief_summary,
        description=protocol.description_module.detailed_description,
        criteria=fields.with_unread_ages(
            eligibility.eligibility_criteria, eligibility.minimum_age, eligibility.maximum_age
        ),
        conditions=protocol.conditions_module.conditions,
        keywords=protocol.conditions_module.keywords,
        mesh_terms=tuple(entry.term for entry in mesh.meshes),
        mesh_ancestors=tuple(entry.term for entry in mesh.ancestors),
        interventions=tuple(
            Intervention(entry.name, entry.type.lower(), entry.other_names)
            for entry in protocol.arms_interventions_module.interventions
        ),
        minimum_age=fields.parse_age(eligibility.minimum_age),
        maximum_age=fields.parse_age(eligibility.maximum_age),
        sex=fields.parse_sex(eligibility.sex),
        healthy_volunteers=eligibility.healthy_volunteers,
        study_type=fields.parse_study_type(design.study_type),
        purpose=design.design_info.primary_purpose.lower(),
        phases=fields.parse_phases(" ".join(design.phases)),
        status=fields.parse_status(status.overall_status),
        start_date=fields.parse_date(status.start_date_struct.date),
        completion_date=fields.parse_date(status.completion_date_struct.date),
        updated=fields.parse_date(status.last_update_post_date_struct.date),
        sponsor=protocol.sponsor_collaborators_module.lead_sponsor.name,
        sites=tuple(map(_site, places.locations)),
        contacts=_contacts(places.central_contacts),
    )


def _site(location: _Location) -> Site:
    return Site(
        name=location.facility,
        city=location.city,
        state=location.state,
        postcode=location.zip,
        country=location.country,
        status=fields.parse_status(location.status) if location.status else None,
        latitude=location.geo_point.lat,
        longitude=location.geo_point.lon,
        contacts=_contacts(location.contacts),
    )


def _contacts(contacts: tuple[_Contact, ...]) -> tuple[Contact, ...]:
    return tuple(Contact(c.name, fields.phone(c.phone, c.phone_ext), c.email) for c in contacts)
