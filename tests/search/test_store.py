import errno
import json
import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common.errors import TrialsieveError
from trialsieve.search import store as store_module
from trialsieve.search.bm25 import Field, term_weights
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Document
from trialsieve.search.store import open_store, write_store
from trialsieve.search.terms import terms_of_text

WORDS = ["asthma", "fever", "melanoma", "insulin", "stroke"]


def document(name, text):
    terms, weights = term_weights([(Field(1, 3), terms_of_text(text))])
    return Document(name, terms, weights, {"size": np.array(len(text))}, {"text": text.encode()})


def write(folder, **texts):
    with write_store(folder, "notes") as store:
        for name, text in texts.items():
            store.remove(name) if text is None else store.add(document(name, text))
        store.commit()


def contents(collection):
    numbers = np.flatnonzero(collection.live)
    return {collection.ids[n].decode(): collection.blob("text", n).decode() for n in numbers}


def search(collection, query):
    terms = terms_of_text(query)
    scores = collection.score(terms, np.ones(len(terms), np.float32))
    return [(collection.ids[n].decode(), scores[n]) for n in collection.best(scores, scores > 0, 9)]


def test_stems_match_and_stop_words_do_not():
    collection = Collection.in_memory([document("a", "the fevers"), document("b", "the stroke")])
    assert [name for name, _ in search(collection, "The FEVER")] == ["a"]


def test_ties_go_by_id_whatever_the_order_of_indexing():
    documents = [document(name, "asthma") for name in "cab"]
    assert [name for name, _ in search(Collection.in_memory(documents), "asthma")] == list("abc")


texts = st.none() | st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)


@given(st.lists(st.dictionaries(st.sampled_from("abcdef"), texts), min_size=1, max_size=12))
def test_any_series_of_updates_searches_like_a_fresh_index(tmp_path_factory, updates):
    folder, expected = tmp_path_factory.mktemp("store"), {}
    for update in updates:
        write(folder, **update)
        expected = {name: text for name, text in (expected | update).items() if text is not None}
    stored = open_store(folder, "notes")[1]
    fresh = Collection.in_memory([document(*entry) for entry in expected.items()])
    assert contents(stored) == expected
    assert search(stored, "asthma fever") == search(fresh, "asthma fever")
    assert {name.decode() for name in stored.ids[stored.has_id("abc")]} == expected.keys() & {
        *"abc"
    }


def test_a_rarer_term_weighs_more_and_an_absent_one_nothing():
    collection = Collection.in_memory([document("a", "fever stroke"), document("b", "fever")])
    rare, common, absent = collection.idf(terms_of_text("stroke fever asthma"))
    assert rare > common > absent == 0


def test_small_segments_are_merged(tmp_path):
    for number in range(30):
        write(tmp_path, **{f"note{number}": "fever"})
    assert len(list(tmp_path.glob("*.segment"))) < 10
    assert len(open_store(tmp_path, "notes")[1]) == 30


def test_worn_segments_are_rewritten_a_few_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_DOCUMENTS", 4)
    write(tmp_path, **{f"n{number}": "fever" for number in range(16)})
    write(tmp_path, **{f"n{number}": None for number in range(0, 16, 2)})
    assert len(open_store(tmp_path, "notes")[1].live) == 12
    write(tmp_path)
    stored = open_store(tmp_path, "notes")[1]
    assert (len(stored), len(stored.live)) == (8, 8)


def test_a_reader_keeps_its_snapshot_through_an_update(tmp_path):
    write(tmp_path, a="asthma")
    reader = open_store(tmp_path, "notes")[1]
    write(tmp_path, a="stroke")
    assert contents(reader) == {"a": "asthma"}
    assert contents(open_store(tmp_path, "notes")[1]) == {"a": "stroke"}


def test_a_second_writer_is_told_to_wait(tmp_path):
    with write_store(tmp_path, "notes"), pytest.raises(TrialsieveError, match="wait"):
        write(tmp_path, a="asthma")


@pytest.mark.parametrize("step", ["save_arrays", "write_atomically"])
def test_a_full_disk_leaves_the_last_good_state(tmp_path, monkeypatch, step):
    def full_disk(path, _):
        if path.suffix == ".segment":
            path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    write(tmp_path, a="asthma")
    monkeypatch.setattr(store_module, step, full_disk)
    with pytest.raises(TrialsieveError, match="is as it was: No space"):
        write(tmp_path, a="stroke", b="fever")
    assert contents(open_store(tmp_path, "notes")[1]) == {"a": "asthma"}
    assert len(list(tmp_path.glob("*.segment"))) == 1


@pytest.mark.parametrize("name", ["*.segment", "manifest.json"])
@pytest.mark.parametrize("kept", [0, 20, -3])
def test_a_damaged_store_says_what_to_do(tmp_path, name, kept):
    write(tmp_path, a="asthma")
    (path,) = tmp_path.glob(name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(TrialsieveError, match=r"damaged.*build it again"):
        open_store(tmp_path, "notes")


def test_any_overwritten_byte_is_noticed(tmp_path):
    write(tmp_path, a="asthma")
    (path,) = tmp_path.glob("*.segment")
    whole = path.read_bytes()
    for place in range(0, len(whole), 7):
        path.unlink()
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        os.utime(path, (place, place))
        with pytest.raises(TrialsieveError, match="damaged"):
            open_store(tmp_path, "notes")


def test_a_copied_store_opens_and_is_read_through_only_once(tmp_path, monkeypatch):
    write(tmp_path / "first", a="asthma")
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    os.utime(next((tmp_path / "copy").glob("*.segment")), (0, 0))
    assert contents(open_store(tmp_path / "copy", "notes")[1]) == {"a": "asthma"}
    monkeypatch.delattr(store_module, "_checksum")
    assert contents(open_store(tmp_path / "copy", "notes")[1]) == {"a": "asthma"}


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    write(tmp_path, a="asthma")
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(TrialsieveError, match="upgrade"):
        write(tmp_path, b="fever")
    assert len(list(tmp_path.glob("*.segment"))) == 1


def test_a_store_of_another_kind_is_refused(tmp_path):
    write(tmp_path, a="asthma")
    with pytest.raises(TrialsieveError, match="holds notes, not trials"):
        open_store(tmp_path, "trials")


def test_a_lost_manifest_is_damage_and_costs_no_segment(tmp_path):
    write(tmp_path, a="asthma")
    (tmp_path / "manifest.json").unlink()
    with pytest.raises(TrialsieveError, match="damaged"):
        write(tmp_path, b="fever")
    assert len(list(tmp_path.glob("*.segment"))) == 1


def test_a_first_build_that_was_killed_can_be_started_again(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_DOCUMENTS", 1)
    with write_store(tmp_path / "running", "notes") as store:
        store.add(document("a", "asthma"))
        killed = shutil.copytree(tmp_path / "running", tmp_path / "killed")
    (killed / "mine.segment").touch()
    assert not store_module.has_store(killed)
    write(killed, b="fever")
    assert contents(open_store(killed, "notes")[1]) == {"b": "fever"}
    assert (len(list(killed.glob("*.segment"))), (killed / "mine.segment").exists()) == (2, True)


def test_whoever_may_read_the_segments_may_read_the_manifest(tmp_path):
    write(tmp_path, a="asthma")
    (segment,) = tmp_path.glob("*.segment")
    assert (tmp_path / "manifest.json").stat().st_mode == segment.stat().st_mode
