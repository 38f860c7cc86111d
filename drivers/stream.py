"""The path that every source shares: bytes in, timed packets out."""

from collections.abc import Callable, Iterable, Iterator

from .clock import StreamClock
from .packets import Packets
from .radios import RADIOS
from .radios.base import Parsed, Radio, RecordCounts


class PacketStream:
    """Parses and times the bytes of one source. The first radio to find CSI in them is taken."""

    def __init__(self) -> None:
        self.clock = StreamClock()
        self.radio: Radio = RADIOS[0]
        self.n_bytes = 0
        self.tap: Callable[[bytes], None] | None = None  # gets whole records, byte for byte
        self._parsers = {radio: radio.new_parser() for radio in RADIOS}
        self._is_recognised = False

    @property
    def counts(self) -> RecordCounts:
        """What the stream has held so far."""
        return self._parsers[self.radio].counts

    def feed(self, chunk: bytes, arrival_s: float | None = None) -> Packets:
        """Take the next bytes. A live source gives `arrival_s`, from `time.monotonic`."""
        self.n_bytes += len(chunk)
        return self._time(self._parse(chunk, final=False), arrival_s, final=False)

    def finish(self, arrival_s: float | None = None) -> Packets:
        """End a file or a connection. Stream time carries on if more bytes follow."""
        packets = self._time(self._parse(b"", final=True), arrival_s, final=True)
        self.clock.restart()
        self._is_recognised = False
        return packets

    def read(self, chunks: Iterable[bytes]) -> Iterator[Packets]:
        """The packets of a whole recording, block by block."""
        yield from map(self.feed, chunks)
        yield self.finish()

    def _parse(self, chunk: bytes, *, final: bool) -> Parsed:
        if self._is_recognised:
            return self._parsers[self.radio].parse(chunk, final=final)
        results = {radio: it.parse(chunk, final=final) for radio, it in self._parsers.items()}
        for radio, parsed in results.items():
            if len(parsed.decoded):
                self.radio, self._is_recognised = radio, True
                break
        return results[self.radio]

    def _time(self, parsed: Parsed, arrival_s: float | None, *, final: bool) -> Packets:
        if self.tap and parsed.whole:
            self.tap(b"".join(parsed.whole))
        strays = self.clock.strays
        packets = self.clock.time(parsed.decoded, arrival_s, final=final)
        strays = self.clock.strays - strays
        self.counts.records -= strays
        self.counts.rejected += strays
        return packets
