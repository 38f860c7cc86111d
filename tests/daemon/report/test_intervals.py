from hypothesis import given
from hypothesis import strategies as st

from csid.daemon.report.intervals import Intervals

pairs = st.lists(st.tuples(st.integers(-5, 30), st.integers(-5, 30)), max_size=8)


def seconds(spans):
    return {second for start, end in spans for second in range(int(start), int(end))}


@given(pairs, pairs, st.integers(-8, 33), st.integers(0, 20))
def test_spans_combine_as_sets_of_seconds_do(first, second, start, length):
    a, b = Intervals(first), Intervals(second)

    assert a.total_s == len(seconds(first))
    assert seconds(a | b) == seconds(first) | seconds(second)
    assert seconds(a & b) == seconds(first) & seconds(second)
    assert seconds(a - b) == seconds(first) - seconds(second)
    assert seconds(a.within(start, start + length)) == seconds(
        a & Intervals([(start, start + length)])
    )
