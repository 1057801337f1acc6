import pytest

from miners import datasets
from miners.errors import InputError

ROWS_AND_COLUMNS = {
    "tae": (151, 6),
    "bridges": (70, 13),
    "zoo": (101, 18),
    "flags": (194, 30),
    "mushroom": (5644, 23),
    "soybean-large": (266, 36),
    "adult": (30162, 13),
    "chess": (3196, 37),
    "connect": (67557, 43),
    "fimi-mushroom": (8124, 23),
}


@pytest.mark.parametrize("name", ROWS_AND_COLUMNS)
def test_each_kept_row_has_one_item_for_each_column(mirror, name):
    rows, columns = ROWS_AND_COLUMNS[name]
    data = datasets.load(name)
    assert (len(data), len(data.items)) == (rows, rows * columns)


@pytest.mark.parametrize(
    ("name", "label", "count"),
    [
        ("mushroom", "odor=musty", 36),
        ("tae", "native-english=yes", 29),
        ("zoo", "feathers=1", 20),
        ("adult", "income=over-50K", 7508),
        ("retail", 39, 50675),
        ("T10I4D100K", 368, 7828),
    ],
)
def test_labels(mirror, name, label, count):
    data = datasets.load(name)
    assert data.item_counts[data.labels.index(label)] == count


def test_a_file_wins_over_a_data_set_of_its_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chess").write_text("a,b\nc\n")
    (tmp_path / "T5.I2.D30").mkdir()
    assert len(datasets.resolve("chess", layout="baskets")) == 2
    assert len(datasets.resolve("T5.I2.D30", layout=None)) == 30


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("mushrom", {}, "neither a catalogue name .*mushroom"),
        ("absent.csv", {}, "there is no file absent.csv$"),
        ("T5.I2.D30", {"layout": "long"}, "layout applies to files only"),
    ],
)
def test_what_cannot_be_resolved(source, options, message):
    with pytest.raises(InputError, match=message):
        datasets.resolve(source, **options)
