"""The file beside a recording that ties its stream time to UTC."""

from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Final, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from ...drivers.errors import CsidError
from ...drivers.inputs import read_limited, unpacked_name
from ...drivers.outputs import FileKind, write_output

_MAX_BYTES: Final = 64 << 20
_SIDECAR: Final = FileKind("a sidecar", lambda head: b'"anchors"' in head)


class Anchor(BaseModel):
    """From `stream_s` to the next anchor, stream time runs on from `time`."""

    stream_s: float = Field(allow_inf_nan=False)
    time: AwareDatetime

    @classmethod
    def of(cls, stream_s: float, offset_s: float) -> Self:
        """From a point of `Anchors`."""
        return cls(stream_s=stream_s, time=datetime.fromtimestamp(stream_s + offset_s, UTC))

    @property
    def offset_s(self) -> float:
        """POSIX time minus stream time."""
        return self.time.timestamp() - self.stream_s


class Sidecar(BaseModel):
    """The content of the file that has a recording's name, and `.json` after it."""

    version: Literal[1] = 1
    source: str
    anchors: list[Anchor] = []

    @staticmethod
    def path_for(recording: str | Path) -> Path:
        """Where a recording's sidecar is. Packing the recording does not change that."""
        return Path(f"{unpacked_name(recording)}.json")

    @classmethod
    def beside(cls, recording: str | Path) -> Self:
        """A recording's sidecar; if it has none, one that knows no time."""
        path = cls.path_for(recording)
        if not path.is_file():
            return cls(source=path.name)
        try:
            return cls.model_validate_json(read_limited(path, _MAX_BYTES))
        except ValidationError as error:
            raise CsidError(
                f"{path} is not a time sidecar that csid can read: mend it or move it away"
            ) from error

    def to_utc(self, stream_s: float) -> datetime | None:
        """When a moment of the recording was."""
        if not self.anchors:
            return None
        after = bisect_right(self.anchors, stream_s, key=lambda anchor: anchor.stream_s)
        anchor = self.anchors[max(0, after - 1)]
        return anchor.time + timedelta(seconds=stream_s - anchor.stream_s)

    def save_beside(self, recording: Path) -> None:
        """Write it in one step, so that a crash leaves the old one or the new."""
        text = self.model_dump_json(indent=1) + "\n"
        write_output(self.path_for(recording), _SIDECAR, text.encode())
