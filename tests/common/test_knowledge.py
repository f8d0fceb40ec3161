import pytest
from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.common.knowledge import load_table


class Row(Struct):
    names: tuple[str, ...]
    limit: float = 1


def test_a_table_is_read_into_typed_rows(tmp_path):
    (tmp_path / "t.tsv").write_text("# why\nnames\tlimit\na|b\t2.5\n\nc\t\n")
    assert load_table(tmp_path / "t.tsv", Row) == [Row(("a", "b"), 2.5), Row(("c",))]


@pytest.mark.parametrize("row", ["a\tmany", "a\t1\textra", "\t1"])
def test_a_bad_row_is_named_by_its_line(tmp_path, row):
    (tmp_path / "t.tsv").write_text(f"names\tlimit\nb\t1\n{row}\n")
    with pytest.raises(InputError, match="line 3"):
        load_table(tmp_path / "t.tsv", Row)
