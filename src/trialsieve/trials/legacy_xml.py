"""ClinicalTrials.gov's XML, which it served until 2024 and which the TREC corpora use."""

from collections.abc import Iterable

from trialsieve.common.xml import Element
from trialsieve.trials import fields
from trialsieve.trials.model import Contact, Intervention, Site, Trial

_SITE_TAGS = ("name", "city", "state", "zip", "country", "status")
_NAME_TAGS = ("first_name", "middle_name", "last_name")
_HEALTHY_VOLUNTEERS = {"accepts healthy volunteers": True, "yes": True, "no": False}


class _Node:
    """An element's children by tag, gathered in one pass, which is far quicker than `find`."""

    def __init__(self, element: Element | None) -> None:
        self._children: dict[object, list[Element]] = {}
        for child in () if element is None else element:
            self._children.setdefault(child.tag, []).append(child)

    def elements(self, *tags: str) -> list[Element]:
        return [child for tag in tags for child in self._children.get(tag, ())]

    def node(self, tag: str) -> "_Node":
        return _Node(self._children[tag][0] if tag in self._children else None)

    def raw(self, tag: str) -> str:
        return (self._children[tag][0].text or "") if tag in self._children else ""

    def text(self, tag: str) -> str:
        return self.raw(tag).strip()

    def texts(self, tag: str) -> tuple[str, ...]:
        return tuple(child.text.strip() for child in self._children.get(tag, ()) if child.text)


def read_legacy_study(root: Element) -> Trial:
    if root.tag != "clinical_study":
        raise ValueError("is not a ClinicalTrials.gov record: it has no <clinical_study>")
    study = _Node(root)
    eligibility = study.node("eligibility")
    criteria = fields.dedent(eligibility.node("criteria").raw("textblock"))
    youngest, oldest = eligibility.text("minimum_age"), eligibility.text("maximum_age")
    return Trial(
        id=fields.parse_id(study.node("id_info").text("nct_id")),
        title=study.text("brief_title") or study.text("official_title"),
        official_title=study.text("official_title"),
        summary=fields.unwrap(study.node("brief_summary").raw("textblock")),
        description=fields.unwrap(study.node("detailed_description").raw("textblock")),
        criteria=fields.with_unread_ages(criteria, youngest, oldest),
        conditions=study.texts("condition"),
        keywords=study.texts("keyword"),
        mesh_terms=study.node("condition_browse").texts("mesh_term"),
        interventions=tuple(map(_intervention, study.elements("intervention"))),
        minimum_age=fields.parse_age(youngest),
        maximum_age=fields.parse_age(oldest),
        sex=fields.parse_sex(eligibility.text("gender")),
        healthy_volunteers=_HEALTHY_VOLUNTEERS.get(eligibility.text("healthy_volunteers").lower()),
        study_type=fields.parse_study_type(study.text("study_type")),
        purpose=fields.snake_case(study.node("study_design_info").text("primary_purpose")),
        phases=fields.parse_phases(study.text("phase")),
        status=fields.parse_status(study.text("overall_status")),
        start_date=fields.parse_date(study.text("start_date")),
        completion_date=fields.parse_date(study.text("completion_date")),
        updated=fields.parse_date(
            study.text("last_update_posted") or study.text("lastchanged_date")
        ),
        sponsor=study.node("sponsors").node("lead_sponsor").text("agency"),
        sites=tuple(map(_site, study.elements("location"))),
        contacts=tuple(map(_contact, study.elements("overall_contact", "overall_contact_backup"))),
    )


def _intervention(element: Element) -> Intervention:
    node = _Node(element)
    return Intervention(
        name=node.text("intervention_name"),
        type=fields.snake_case(node.text("intervention_type")),
        other_names=node.texts("other_name"),
    )


def _site(location: Element) -> Site:
    text = _texts_by_tag(location.iter(*_SITE_TAGS)).get
    status = text("status")
    return Site(
        name=text("name", ""),
        city=text("city", ""),
        state=text("state", ""),
        postcode=text("zip", ""),
        country=text("country", ""),
        status=fields.parse_status(status) if status else None,
        contacts=tuple(map(_contact, location.iterchildren("contact", "contact_backup"))),
    )


def _contact(contact: Element) -> Contact:
    text = _texts_by_tag(contact).get
    name = " ".join(filter(None, map(text, _NAME_TAGS)))
    return Contact(name, fields.phone(text("phone", ""), text("phone_ext", "")), text("email", ""))


def _texts_by_tag(leaves: Iterable[Element]) -> dict[object, str]:
    return {leaf.tag: (leaf.text or "").strip() for leaf in leaves}
