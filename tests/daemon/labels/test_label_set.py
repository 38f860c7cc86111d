import time
from datetime import datetime

import pytest

from csid.daemon.labels.label_set import LabelSet
from csid.daemon.labels.showing import survey_and_show
from csid.daemon.recording.sidecar import Anchor, Sidecar
from csid.drivers.errors import CsidError
from csid.drivers.span import Span
from csid.models.gait.activities import ACTIVITIES
from support import still_bytes


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads a table for a recording of 100 s, as `csid eval` does, in Berlin."""

    def read(table, *rules, task="gait", classes=ACTIVITIES, began=None):
        (tmp_path / "a.dat").write_bytes(still_bytes(100.1, rate_hz=10))
        heading, *rows = table.split("/")
        text = "".join([f"path,label,{heading}\n", *(f"a.dat,{row}\n" for row in rows)])
        (tmp_path / "labels.csv").write_text(text)
        if began:
            anchors = [Anchor(stream_s=0, time=datetime.fromisoformat(f"2027-01-14T{began}+01:00"))]
            Sidecar(source="s", anchors=anchors).save_beside(tmp_path / "a.dat")
        labelled = LabelSet([tmp_path], rules)
        labelled.check(task, classes)
        return survey_and_show(labelled, task, classes)[0].recording.spans

    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        yield read
    time.tzset()


@pytest.mark.parametrize(
    ("table", "began"),
    [
        ("start,end/fog,12,70.5", None),
        ("Start,End/fog,00:12.0,1:10.5", None),
        ("start,end/fog,00:00:12,00:01:10.5", "10:15:00"),
        ("start,end/fog,00:12,01:10.5", "10:15:00"),
        ("start,end/fog,10:15:12,10:16:10.5", "10:15:00"),
        ("start,end/fog,2027-01-14 09:15:12Z,2027-01-14T10:16:10.5", "10:15:00"),
        ("start,end/fog,23:59:42,0:00:40.5", "23:59:30"),
        ("start_s,end_s,time_of_day/fog,12,70.5,morning", None),
        ("start_s,end_s/fog,12,40/\uff26OG,30,70.5/fog.,20,25", None),
    ],
)
def test_times_mean_the_same_in_every_form(read, table, began):
    assert read(table, began=began) == [Span("fog", 12, 70.5)]


@pytest.mark.parametrize(
    ("table", "began", "message"),
    [
        ("onset,offset/fog,12,20", None, "onset and offset may be times"),
        ("Start (ms),StopTime/fog,12,20", None, "start_ms and stoptime may be times"),
        ("start_s,stop/fog,12,20", None, "end_s is ''"),
        ("start_s,end_s/fog,12000,20000", None, "lasts 100.0 s, .* not milliseconds"),
        ("start_s,end_s/fog,0,20000", None, "not milliseconds"),
        ("start,end/walk,0.000139,0.000231", None, "as a spreadsheet counts in days"),
        ("start_s,end_s/fog,0.2,0.3", None, "no freeze is usable"),
        ("start_s,end_s/fog,,/fog,1,5", None, "both as a whole and at marked times"),
        ("start,end/fog,10:15:12,10:15:20", None, "need its sidecar"),
        (
            "start,end/fog,09:15:12,09:15:20",
            "10:15:00",
            "outside a.dat, .*10:15:00 to 10:16:40 CET",
        ),
        ("start,end/fog,10:15:20,10:15:12", "10:15:00", "is not after"),
        ("start,end/fog,00:00:40,00:00:50", "00:00:30", "could be a time of day, or"),
        ("start_s,end_s/fog,1,5/pre-FOG,6,9", None, "cannot tell whether 'pre-FOG' is a freeze"),
        ("start_s,end_s/walk,1,50/block,6,9", None, "no freeze is marked.*'block=fog'"),
        ("person/juggling,ana", None, "no label is one of the model's"),
    ],
)
def test_labels_that_would_give_a_wrong_result_are_refused(read, table, began, message):
    with pytest.raises(CsidError, match=message):
        read(table, began=began)


def test_each_label_is_shown_with_its_count_its_seconds_and_its_meaning(read, capsys):
    rows = "akinesia,1,4,x/FOG-trembling,6,8,x/block,10,20,x/block,15,22,x/bend,30,102,x"

    read(f"start_s,end_s,Rater/{rows}", "BLO*=freeze")

    assert [line.split() for line in capsys.readouterr().err.splitlines()[1:]] == [
        line.split()
        for line in [
            "FOG-trembling 1 2.0 fog",
            "akinesia 1 3.0 fog",
            "bend 1 70.0 other: the model has no such class",
            "block 2 17.0 fog",
            "rows joined to another of their label, which they overlap: 1",
            "columns that are not read: rater",
        ]
    ]


def test_gestures_that_the_model_lacks_are_scored_only_once_they_are_mapped(read):
    table, model = (
        "start_s,end_s/Hi,1,3/bye,5,7/still,9,20",
        {"task": "gesture", "classes": ["wave"]},
    )

    for rules, message in [
        ((), "no label is one of the model's: there are 'Hi', 'bye'"),
        (("hi=waev",), "--map gives 'waev', which the model does not know"),
        (("hello=wave",), "fits no label"),
        (("wave",), "should be OLD=NEW"),
    ]:
        with pytest.raises(CsidError, match=message):
            read(table, *rules, **model)
    mapped = read(table, "hi=Wave", "*=other", **model)
    assert [span.label for span in mapped] == ["Wave", "other", "other"]
