"""Which part of the registry an index follows."""

import re
from collections.abc import Iterable

from msgspec import Struct

from trialsieve.common.errors import TrialsieveError
from trialsieve.index.locations import site_country
from trialsieve.places.names import country, split_countries
from trialsieve.trials.model import Trial

_OPERATORS = re.compile(r"(?i)\b(?:and|or|not|all|missing)\b")


class Scope(Struct, frozen=True):
    """Trials on any of the conditions, with a site in any of the countries."""

    conditions: tuple[str, ...] = ()
    countries: tuple[str, ...] = ()
    everything: bool = False
    """Closed trials too."""

    def normalised(self) -> "Scope":
        """Equal for scopes that differ only in spelling or order."""
        conditions = {" ".join(text.lower().split()) for text in self.conditions}
        if not all(re.search(r"\w", text) for text in conditions):
            raise TrialsieveError("a condition must have a word in it")
        codes = {country(name).code for name in split_countries(self.countries)}
        return Scope(tuple(sorted(conditions)), tuple(sorted(codes)), self.everything)

    def query(self) -> dict[str, str]:
        places = [name for code in self.countries for name in country(code).names]
        searches = {"query.cond": _any_of(self.conditions), "query.locn": _any_of(places)}
        return {name: search for name, search in searches.items() if search}

    def admits(self, trial: Trial) -> bool:
        """Of what the query found. Its search for Georgia finds the US state too."""
        if not (self.everything or trial.is_open):
            return False
        codes = ("", *self.countries)
        return not self.countries or any(site_country(site) in codes for site in trial.sites)

    def __str__(self) -> str:
        about = " or ".join(self.conditions)
        places = " or ".join(country(code).names[0] for code in self.countries)
        kind = "all trials" if self.everything else "open trials"
        return kind + (about and f" on {about}") + (places and f" in {places}")


def _any_of(texts: Iterable[str]) -> str:
    """In the registry's Essie syntax. Text that it could take for an operator is quoted."""
    terms = [
        text
        if re.fullmatch(r"[\w ]+", text) and not _OPERATORS.search(text)
        else '"{}"'.format(re.sub(r'["\\]', " ", text))
        for text in texts
    ]
    return terms[0] if len(terms) == 1 else " OR ".join(f"({term})" for term in terms)
