"""Each clip's and span's verdict as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Final

from ...drivers.outputs import FileKind
from ...models.evaluation.groups import Replayed, scorer_of
from ...models.frontend.frames import FRAME_RATE_HZ
from ..process.text import printable
from ..report.spreadsheet import as_text

_HEADINGS: Final = (
    "path,person,setup,trial,label,start_s,end_s,expected,found,right,watched_s,simulated,"
    "in_training_set"
)
VERDICTS_TABLE: Final = FileKind(
    "a table of verdicts", lambda head: head.decode("utf-8-sig", "replace").startswith(_HEADINGS)
)


def verdicts_csv(replayed: Sequence[Replayed]) -> bytes:
    """A row for each verdict, and an empty one for each span that the scorer passed over."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADINGS.split(","))
    writer.writerows(row for it in replayed for row in _rows(it))
    return text.getvalue().encode("utf-8-sig")


def _rows(replayed: Replayed) -> Iterator[list[object]]:
    recording, seen = replayed.survey.recording, replayed.observation
    verdicts = {it.span: it for it in scorer_of(seen.card.task)([seen]).verdicts}
    about = printable(str(recording.path)), recording.person, recording.setup, recording.trial
    for span in dict.fromkeys([*recording.spans, *verdicts]):
        verdict = verdicts.get(span)
        expected, found = (verdict.expected, verdict.found) if verdict else ("", ())
        yield [
            *map(as_text, (*about, span.label)),
            *(("", "") if span.is_whole_clip else (span.start_s, span.end_s)),
            *map(as_text, (expected, " | ".join(found))),
            str(found == (expected,)).lower() if verdict else "",
            len(seen.watched(span.start_s, span.end_s)) / FRAME_RATE_HZ,
            *(str(it).lower() for it in (recording.simulated, replayed.was_trained_on)),
        ]
