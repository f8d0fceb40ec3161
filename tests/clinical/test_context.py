import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from trialsieve.clinical.context import read_contexts, token_contexts
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.sentences import sentences
from trialsieve.clinical.tokens import Tokens

FLAGS = ("negated", "uncertain", "planned", "hypothetical", "other_person", "ended", "past")


def contexts(text):
    tokens = Tokens(text)
    mentions = find_mentions(tokens)
    found = read_contexts(tokens, [(mention.first, mention.last) for mention in mentions])
    return {text[m.start : m.end]: context for m, context in zip(mentions, found, strict=True)}


def check(marked):
    """`[fever:negated]` marks a mention with its strongest flag, and `[fever]` one with none."""
    text, wanted = "", {}
    for piece in marked.split("["):
        mark, bracket, rest = piece.rpartition("]")
        name, _, flag = mark.partition(":")
        text += name + rest
        if bracket:
            wanted[name] = flag
    found = contexts(text)
    strongest = {n: next((f for f in FLAGS if getattr(found[n], f)), "") for n in wanted}
    assert strongest == wanted


@pytest.mark.parametrize(
    "marked",
    [
        "No [fever:negated], [chills:negated] or [rash:negated].",
        "Denies [tobacco:negated], [alcohol:negated], [illicit drug use:negated].",
        "She doesn't [smoke:negated] and [drinks alcohol] socially.",
        "He does not have [diabetes:negated] but has [hypertension].",
        "She is not [pregnant:negated] or [breastfeeding:negated].",
        "Never had a [stroke:negated] or [seizure:negated].",
        "She has never been diagnosed with [cancer:negated].",
        "Neither [diabetes:negated] nor [hypertension:negated].",
        "[Stroke:negated] was ruled out.",
        "[Chemotherapy:negated]-naive [NSCLC].",
        "[Non-smoker:negated] with [COPD].",
        "[HIV:negated], [hepatitis B:negated] and [hepatitis C:negated] are negative.",
        "[Hepatitis B:negated] and [C:negated] negative.",
        "[HIV:negated]/[HBV:negated]/[HCV:negated] negative.",
        "[Pregnancy:negated] test negative.",
        "CT was negative for [pulmonary embolism:negated] but showed [pneumonia].",
        "No [migraine with aura:negated], [epilepsy:negated] or [stroke:negated].",
        "Denies any history of\n[HIV:negated] or [tuberculosis:negated].",
        "He denied ever having had a [myocardial infarction:negated].",
        "A [nonsmoker:negated], with [gout].",
        "[HIV:negated] and [hepatitis:negated] screens negative.",
        "HBsAg, [HCV:negated] RNA, [HIV:negated] and ANA negative.",
        "[HBV:negated] DNA and [HCV:negated] antibody negative.",
        "[Hepatitis B:negated] and C, Quantiferon and [HIV:negated] negative.",
        "[HCV] RNA positive, HBsAg and [HIV:negated] negative.",
        "[Influenza:negated], adenovirus, [TB:negated] and [HIV:negated] tests negative.",
        "[Biologic:negated]-naive.",
        "No personal or family history of [cancer:negated].",
    ],
)
def test_a_denial_covers_its_whole_list(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "She has [numbness] in both feet and [ankle reflexes:negated] are absent.",
        "[Tingling] in the toes. [Ankle reflexes:negated] are absent. [Fatigue] persists.",
        "58M with [HTN], no [diabetes:negated], [gout], [CKD].",
        "No prior [chemotherapy:negated] for metastatic [breast cancer].",
        "No recurrence of [breast cancer].",
        "No [alcohol:negated], [smokes] 1 ppd.",
        "No [fever:negated], [cough] present.",
        "No known [cardiovascular disease:negated] other than [hypertension].",
        "[Type 2 diabetes] without complications and [hypertension].",
        "[Migraine without aura] and [asthma].",
        "[NSCLC], [EGFR:negated] negative. HER2-negative [breast cancer].",
        "[Lung cancer] staging was negative.",
        "[Diabetes] is not well controlled. [Pain] not relieved by [ibuprofen].",
        "Did not tolerate [docetaxel].",
        "MRI showed no [metastases:negated], and [CT] shows [ascites].",
        "[Lung cancer] with no [brain metastases:negated], on [osimertinib], with [diabetes].",
        "No [fever:negated]\n[cough] for 3 days\n[rash]",
        "[CVA] w/o residual deficits, [HTN], [HLD].",
        "A man with no [alcohol use:negated] and [lung cancer].",
        "No past medical history presents with [chest pain].",
        "No [pneumothorax:negated], small [pleural effusion].",
        "Gram-negative [sepsis].",
    ],
)
def test_a_denial_goes_no_further(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "[Fever:negated]: none\n[Cough]: yes\n[Alcohol:negated]: denies\n[Pregnant:negated]? No",
        "[Diabetes:negated] - no\n[Asthma] - yes",
        "[Smoking:negated] status: never smoked",
        "[Smoking:ended]: former\n[HIV:uncertain]: unknown",
        "[Hypertension]: no medication",
        "[Asthma] flares: none",
        "[Chemotherapy:negated] for [breast cancer]: none",
        "[Stroke:negated] in the last 6 months: no",
        "[Nausea:negated] or [vomiting:negated]: no, [headache]: yes",
        "Denies:\n- [fever:negated]\n- [chills:negated]\nReports [cough]",
    ],
)
def test_the_answer_on_a_form_governs_its_label(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Mother had [breast cancer:other_person] at 45; father died of a [stroke:other_person].",
        "[Breast cancer:other_person] in her mother and [diabetes:other_person] (father).",
        "His wife has [dementia:other_person] and he has [gout].",
        "Family history of [colon cancer:other_person] presents with [rectal bleeding].",
        "Born to a mother with [HIV:other_person], has [jaundice].",
        "Father: [MI:other_person], [diabetes:other_person]\n[Asthma] since 2010",
        "Her mother reports that she has [asthma] and no [fever:negated].",
        "Brought in by his mother with [fever] and [vomiting].",
        "A nurse who looks after people with [schizophrenia:other_person].",
        "Lives with his wife, has [COPD].",
        "A 35-year-old mother of two with [breast cancer].",
    ],
)
def test_a_relative_is_another_person_and_an_informant_is_not(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Admitted to r/o [MI:uncertain]. ?[pneumonia:uncertain]",
        "[Pulmonary embolism:uncertain] cannot be excluded, on [heparin].",
        "He has [asthma] and possibly [COPD:uncertain].",
        "At high risk of [stroke:hypothetical]. High-risk [prostate cancer].",
        "If [fever:hypothetical] develops, call. [DVT:hypothetical] prophylaxis.",
        "[Surgery:planned] is planned for March. Will start [pembrolizumab:planned].",
        "Man with [lung cancer] is scheduled for [lobectomy:planned].",
        "No longer takes [warfarin:ended]. [Pneumonia:ended] has resolved. Ex-[smoker:ended].",
        "[Metformin:ended] was stopped and [insulin] started.",
        "[Warfarin:ended] stopped in 2024. [Aspirin:ended] discontinued 2 weeks ago.",
        "History of [asthma:past], now with [dyspnea].",
        "[Warfarin:ended] held for surgery. Off [steroids:ended] since June.",
        "We discussed her [diabetes]. She should continue [metformin].",
        "She is evaluated for [fatigue].",
        "A 3-day history of [fever] and [cough].",
    ],
)
def test_doubt_plans_and_the_past_are_told_apart(marked):
    check(marked)


def test_a_flag_keeps_its_cue_as_written():
    assert contexts("She Denies any history of asthma")["asthma"].cue == "Denies; history of"


def test_sentences_survive_abbreviations_and_wrapped_lines():
    text = (
        "Dr. Lee found E. coli in a culture that was taken on the ward\nlast week. No rash.\n- gout"
    )
    tokens = Tokens(text)
    assert [tokens.words[first] for first, _ in sentences(tokens)] == ["dr", "no", "-"]


PIECES = "no not denies fever mother : , . \n ( ) - or and is negative ? if ' t with history of"


@seed(2)
@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=25).map(" ".join))
def test_any_text_is_covered_by_sentences_and_every_flag_has_a_cue(text):
    tokens = Tokens(text)
    covered = [at for first, last in sentences(tokens) for at in range(first, last)]
    assert covered == list(range(len(tokens)))
    for context in token_contexts(tokens):
        assert bool(context.cue) == any(getattr(context, flag) for flag in FLAGS)
