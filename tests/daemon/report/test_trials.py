import pytest
from click.testing import CliRunner

from csid.daemon.cli.commands.report import command
from csid.drivers.errors import CsidError

TURN = "turn,2027-01-14 22:11:50,2027-01-14 22:12:04"


@pytest.fixture
def trials(night, tmp_path, report):
    def run(table):
        (tmp_path / "trials.csv").write_text(table, newline="")
        return report(night, "--spans", tmp_path / "trials.csv", of="trial")

    return run


def test_a_trial_counts_the_freezing_inside_it_over_its_watched_time(trials):
    rows = trials(
        f"trial,start,end\n{TURN}\n"
        "late,2027-01-15 00:00:10,2027-01-15 00:00:50\n"
        "crash,2027-01-15 01:30:52,2027-01-15 01:32:00\n"
        "outage,2027-01-14 22:35:00,2027-01-14 22:36:00\n"
    )

    names = ("trial", "episodes", "longest_s", "percent_frozen", "missing_s")
    assert [tuple(map(row.get, names)) for row in rows] == [
        ("turn", 1, 4, 28.571, 0),  # 4 of 14 s
        ("late", 1, 10, 25, 0),  # 10 of 40 s
        ("crash", 1, 12, 60, 48),  # 12 of the 20 s before it
        ("outage", None, None, None, 60),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffTrial;Start;End\r\nturn;2027-01-14T22:11:50,0;2027-01-14T22:12:04,0\r\n;;\r\n",
        f"Tuesday's visit\n\ntrial,start,end\n{TURN}\n",
        "name,source,date,start,end\nturn,HALL,2027/1/14,22:11:50,22:12:04\n",
        "trial,start,end\nturn,14.01.2027 22:11:50,1/14/2027 10:12:04 pm\n",
        "trial,start,end\nturn,14/01/2027 22:11:50,14 Jan 2027 22:12:04\n",
        "trial,start,end\nturn,1/14/27 22:11:50,14-Jan-27 22:12:04\n",
        'trial,date,start,end\nturn,"January 14, 2027",22:11:50,14.01.27 22:12:04\n',
        "trial,start,end\nturn,2027-01-14T21:11:50Z,2027-01-14 16:12:04-05:00\n",
    ],
)
def test_a_table_may_be_written_in_other_ways(trials, table):
    assert trials(table) == trials(f"trial,start,end\n{TURN}\n")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("trial,from,to\na,1,2", "no heading row"),
        ("trial,start,end", "lists no trials"),
        ("start,end\n01/02/2027 10:00,01/02/2027 10:01", "line 2: start could be on 2027-01-02"),
        ("start,end\n46401.92,46401.93", "write a date and time"),
        ("trial,start,end\nlater,,", "has no times"),
        ("start,end\n22:11:50,22:12:04", "write a date and time"),  # the journal has two days
        ("start,end\n2027-01-14 25:00,2027-01-14 26:00", "write a date and time"),
        ("start,end\n2027-01-14 23:00,2027-01-14 22:30", "is not after"),
        ("start,end\n2027-02-14 22:00,2027-02-14 23:00", "outside what was given"),
        ("start,end\n2027-10-31 02:10,2027-10-31 02:20", "change of the clocks"),
        ("start_s,end_s\n10,20", "could be of 2 recordings or runs"),
        (f"Recording,trial,start,end\nkitchen,{TURN}", "'recording' may name the recording"),
        (f"take,trial,start,end\nbob.dat,{TURN}", "'take' may name the recording"),
        (f"room,trial,start,end\nhall,{TURN}", "'room' may name the recording"),
        (f"Day,trial,start,end\n2027-01-15,{TURN}", "'day' may hold the trial's times"),
        (f"onset (s),trial,start,end\n3,{TURN}", "'onset_s' may hold the trial's times"),
        ("start,end\n01/02/27 10:00,01/02/27 10:01", "could be on 2027-01-02"),
        (f"source,trial,start,end\nkitchen,{TURN}", "'kitchen' is none of"),
    ],
)
def test_a_table_that_is_wrong_or_ambiguous_is_refused_with_the_cause(trials, table, cause):
    with pytest.raises(CsidError, match=cause):
        trials(table)


def test_other_columns_are_named_in_a_warning(night, tmp_path):
    (tmp_path / "trials.csv").write_text(f"notes,empty,trial,start,end\ntired,,{TURN}")

    arguments = [str(night), "--json", "--spans", str(tmp_path / "trials.csv")]
    result = CliRunner().invoke(command, arguments)

    assert result.exit_code == 0
    assert result.stderr.endswith("these columns are not read: notes\n")
