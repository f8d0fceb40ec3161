from hypothesis import given
from hypothesis import strategies as st

from trialsieve.clinical import markers, staging
from trialsieve.clinical.amounts import opposite
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.markers import Marker, gene_symbol, gene_table
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.tokens import Tokens

GENES = st.sampled_from(["EGFR", "KRAS", "RAS", "ALK", "HER2", "ER", "HR", "BRCA", "BRCA1", "HIV"])
MARKERS = st.builds(
    Marker,
    GENES,
    st.sampled_from(["positive", "negative"]),
    st.sampled_from(["", "mutation", "fusion", "amplification"]),
)
NUMERALS = ["0", "I", "IA", "IB", "II", "IIA", "IIB", "III", "IIIA", "IIIB", "IIIC", "IV", "IVB"]
STAGES = st.one_of(
    st.builds(Stage, st.just("stage"), st.tuples(st.sampled_from(["1", "2b", "3", "4"]))),
    st.builds(Stage, st.just("site"), st.tuples(st.sampled_from(["brain", "cns", "liver"]))),
    st.builds(Stage, st.just("extent"), st.tuples(st.sampled_from(["metastatic", "localized"]))),
    st.builds(Stage, st.just("course"), st.tuples(st.sampled_from(["relapsed", "remission"]))),
)


def stages(text):
    return [mention.stage for mention in find_stages(Tokens(text))]


def test_every_gene_of_the_table_is_found_with_a_result():
    for gene in gene_table():
        name = (gene.names or gene.short or [gene.symbol])[0]
        found = find_markers(Tokens(f"{name}: negative"))
        assert [(m.marker.gene, m.marker.state) for m in found] == [(gene.symbol, "negative")]


def test_lookalikes_of_genes_are_not_markers():
    text = "eGFR negative trend; Alk phos high; seen in the ER. HR 72, criteria met, anti-HER2 drug"
    assert find_markers(Tokens(text)) == []


def test_a_gene_goes_by_one_symbol():
    assert gene_symbol("erbb2") == gene_symbol("HER-2/neu") == "HER2"


@given(MARKERS, st.lists(st.builds(Marker, GENES, st.just("untested"))))
def test_what_was_not_tested_is_unknown(asked, untested):
    assert markers.satisfies(untested, asked).holds is None


@given(MARKERS)
def test_a_result_satisfies_itself(marker):
    assert markers.satisfies([marker], marker).holds is True


@given(st.lists(MARKERS, max_size=4), MARKERS)
def test_asking_for_the_opposite_result_gives_the_opposite_answer(have, asked):
    holds = markers.satisfies(have, asked).holds
    assert markers.satisfies(have, asked.negated()).holds is opposite(holds)


@given(STAGES)
def test_a_stage_satisfies_itself_and_silence_satisfies_nothing(stage):
    assert staging.satisfies([stage], stage).holds is True
    assert staging.satisfies([stage], stage.negated()).holds is False
    assert staging.satisfies([], stage).holds is None


@given(st.lists(st.integers(0, len(NUMERALS) - 1), min_size=3, max_size=3))
def test_a_stage_between_the_ends_of_a_range_is_never_ruled_out(positions):
    low, middle, high = (NUMERALS[position] for position in sorted(positions))
    (asked,) = stages(f"stage {low}-{high}")
    assert staging.satisfies(stages(f"stage {middle}"), asked).holds is not False


def test_the_stage_of_a_kidney_disease_is_no_cancer_stage():
    assert stages("CKD stage 3, Hoehn and Yahr stage 2") == []
