import gzip

import pytest

from csid.drivers.errors import CsidError
from csid.drivers.span import Span
from csid.models.datasets.labels import fingerprint, read_recordings
from support import still_bytes


@pytest.fixture
def folder(tmp_path):
    for name in ("wave/a.dat", "挥手/b.dat"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(still_bytes(0.1))
    return tmp_path


def marks(folder, table=None):
    if table is not None:
        (folder / "labels.csv").write_bytes(table.encode())
    return {r.path.name: r.spans for r in read_recordings([folder])}


def test_folder_names_are_labels(folder):
    assert marks(folder) == {"a.dat": [Span("wave")], "b.dat": [Span("挥手")]}


CLEAN = "path,label,start_s,end_s\nwave/a.dat,wave,1.5,2\nwave/a.dat,wave,4,5\n挥手/b.dat,挥手,,\n"


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("wave,4", "Wave,4"),
        CLEAN.replace("path,label,start_s,end_s", "Path,LABEL,Start (s),End s"),
        "Trials of May\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(folder, table):
    assert marks(folder, table) == {
        "a.dat": [Span("wave", 1.5, 2), Span("wave", 4, 5)],
        "b.dat": [Span("挥手")],
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,class\n", "no heading row with the columns path, label"),
        ("path,label\n", "lists no recordings"),
        ("path,label\nwave/c.dat,wave\n", "line 2: .*c.dat does not exist"),
        ("path,label\nwave/a.dat,wave\0\n", "has a control character"),
        ("path,label\nwave/a.dat,\n", "line 2: the label is empty"),
        ("path,label\nwave/a.dat,wave,fast\n", "line 2: more cells than headings"),
        ("path,label\nwave/a.dat,wave\nwave/a.dat,push\n", "both 'wave' and 'push'"),
        ("path;label;start_s;end_s\nwave/a.dat;wave;1;1,250\n", "could be 1.250 or 1250"),
        ("path,label,start_s,end_s\nwave/a.dat,wave,0:01,2\n", "start_s is '0:01'"),
        ("path,label,start_s,end_s\nwave/a.dat,wave,3,2\n", "end_s 2 is not after"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(folder, table, message):
    with pytest.raises(CsidError, match=message):
        marks(folder, table)


def test_people_and_trials_are_the_same_however_they_were_typed(folder):
    table = "path,label,person,trial\nwave/a.dat,wave,Ana,1.0\n挥手/b.dat,wave,ana,2\n"
    (folder / "labels.csv").write_text(table, encoding="utf-8")

    assert [(r.person, r.trial) for r in read_recordings([folder])] == [("Ana", "1"), ("Ana", "2")]


def test_a_fingerprint_follows_the_content(tmp_path):
    (tmp_path / "a.dat").write_bytes(still_bytes(1))
    (tmp_path / "b.gz").write_bytes(gzip.compress(still_bytes(1)))
    (tmp_path / "c.dat").write_bytes(still_bytes(1, seed=1))

    a, b, c = (fingerprint(tmp_path / name) for name in ("a.dat", "b.gz", "c.dat"))

    assert a == b != c


def test_a_table_in_a_subfolder_labels_it_unless_the_simulator_left_it(tmp_path):
    for name, origin in [("training", ""), ("wave", "simulated")]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.dat").write_bytes(b"")
        (tmp_path / name / "labels.csv").write_text(f"path,label,origin\na.dat,push,{origin}\n")

    assert [it.label for it in read_recordings([tmp_path])] == ["push", "wave"]
