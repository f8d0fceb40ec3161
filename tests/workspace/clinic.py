"""A few invented trials and a note, for the tests of the workspace, the pages and the reports."""

from datetime import date

from msgspec.structs import replace

from trialsieve.index.writer import update_index
from trialsieve.trials.model import Contact, Phase, Site, Status, Trial

NOTE = (
    "Name: Zelda Quixote\nA 58-year-old woman with ulcerative colitis, flaring for a month.\n"
    "She has hypertension. Hemoglobin 11.2 g/dL. Takes mesalamine."
)
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'

BOSTON = Site(
    "Harbor Clinic", "Boston", "Massachusetts", country="United States", latitude=42.36,
    longitude=-71.06, contacts=(Contact("Study desk", "617-555-0100", "desk@example.org"),),
)  # fmt: skip
DENVER = Site("Peak Clinic", "Denver", "Colorado", "", "United States", None, 39.74, -104.99)


def colitis_trial(id, inclusion="", exclusion="", **fields):
    criteria = f"Inclusion Criteria:\n- Ulcerative colitis\n{inclusion}\n"
    trial = Trial(
        id,
        f"Treatment of ulcerative colitis ({id})",
        criteria + (f"Exclusion Criteria:\n{exclusion}" if exclusion else ""),
        summary="A study of a new treatment in adults with active ulcerative colitis.",
        conditions=("Ulcerative Colitis",),
        status=Status.RECRUITING,
        phases=(Phase.TWO,),
        sites=(BOSTON,),
        updated=date.today(),
    )
    return replace(trial, **fields)


FITS = colitis_trial("FITS", "- Hemoglobin at least 9 g/dL")
ASKS = colitis_trial(
    "ASKS", "- ECOG performance status 0 or 1", phases=(Phase.THREE,), sites=(DENVER,)
)
BARS = colitis_trial("BARS", exclusion="- Hypertension")
ENDED = colitis_trial("ENDED", status=Status.COMPLETED)
OTHER = Trial(
    "OTHER",
    "Treatment of hypertension",
    "Inclusion Criteria:\n- Hypertension",
    conditions=("Hypertension",),
    status=Status.RECRUITING,
)
TRIALS = (FITS, ASKS, BARS, ENDED, OTHER)


def index_trials(folder, *trials, remove=()):
    update_index(folder, trials, remove=remove, workers=1)
    return folder
