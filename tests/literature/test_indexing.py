import pytest

from tests.literature.articles import jats, package, pubmed, pubmed_set
from trialsieve import Index, Trial
from trialsieve.index.writer import update_index
from trialsieve.literature import indexing
from trialsieve.literature.indexing import Changes, index_articles
from trialsieve.literature.library import Library


def titles(index):
    library = Library.open(index)
    articles = map(library.article, library.articles.live.nonzero()[0].tolist())
    return {article.id: article.title for article in articles}


def test_a_stopped_job_goes_on_from_its_last_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "_FIRST_COMMIT", 40)
    source = package(tmp_path / "p.tar.gz", {f"{n}.nxml": jats(n) for n in range(70)})

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index_articles([source], tmp_path, advance=interrupt)

    assert len(titles(tmp_path)) == 40
    assert index_articles([source], tmp_path) == Changes(added=30, unchanged=40, total=70)


def test_an_edited_article_replaces_the_old_one(write, tmp_path):
    index_articles([write("1.nxml", jats(1, "Old"))], tmp_path)

    changes = index_articles([write("1.nxml", jats(1, "New"))], tmp_path)

    assert (changes.replaced, titles(tmp_path)) == (1, {"1": "New"})


def test_the_fullest_and_newest_copy_is_kept_however_often_it_is_run(write, tmp_path):
    write("in/a.nxml", jats(1, "Full", body="Text"))
    write("in/b.nxml", jats(1, "Another copy", body="Text"))
    write("in/c.xml", pubmed_set(pubmed(5, "Citation", pmc=1), pubmed(6, "Old", revised=2001)))
    write("in/d.xml", pubmed_set(pubmed(6, "Revised", revised=2002)))

    for _ in range(2):
        index_articles([tmp_path / "in"], tmp_path)
        assert titles(tmp_path) == {"1": "Full", "PMID6": "Revised"}


@pytest.mark.parametrize("trials_first", [True, False])
def test_one_folder_holds_trials_and_articles(write, tmp_path, trials_first):
    folder = tmp_path / "index"
    steps = [
        lambda: update_index(folder, [Trial(id="local-1", title="Asthma")]),
        lambda: index_articles([write("1.nxml", jats(1, "Gout"))], folder),
    ]
    for step in steps if trials_first else reversed(steps):
        step()

    assert Index.open(folder).trial("local-1").title == "Asthma"
    assert titles(folder) == titles(folder / "literature") == {"1": "Gout"}


def test_the_command_counts_broken_files_and_keeps_the_rest(write, cli, tmp_path):
    files = {f"{n}.nxml": jats(n) for n in range(160)} | {"bad.nxml": "<article>"}

    done = cli("literature", "index", package(tmp_path / "p.tgz", files), "--workers", "2")

    assert done.returncode == 1
    assert "bad.nxml: is not well-formed" in done.stderr
    assert "160 articles added" in done.stderr
    assert "1 broken" in done.stderr
    assert len(titles(None)) == 160
