"""The path that every source shares: bytes in, timed packets out."""

from collections.abc import Callable, Iterable, Iterator

from .clock import StreamClock
from .packets import Packets
from .radios import RADIOS
from .radios.base import Parsed, Radio, RecordCounts
from .senders import Senders


class PacketStream:
    """Parses and times the bytes of one source. The first radio to find CSI in them is taken.

    Where a radio names senders, only the packets of `sender` come out, or else the busiest's.
    `scaled` gives the values of the radio's MATLAB tools, which the models are not made for.
    """

    def __init__(self, sender: int | None = None, *, scaled: bool = False) -> None:
        self.clock, self.senders = StreamClock(), Senders(sender)
        self.radio: Radio = RADIOS[0]
        self.n_bytes = 0
        # Gets whole records, as they follow `radio.file_header` in a recording. If a sender is
        # named it gets no other's, so that a replay follows the same one.
        self.tap: Callable[[bytes], None] | None = None
        self._parsers = {
            radio: ((scaled and radio.new_scaled_parser) or radio.new_parser)() for radio in RADIOS
        }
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
        results = {}
        for radio, parser in self._parsers.items():
            n_before = parser.counts.records
            results[radio] = parser.parse(chunk, final=final)
            if parser.counts.records > n_before:
                self._recognise(radio)
                return results[radio]
        if not self.counts.records:
            marked = (it for it in RADIOS if it.hallmark and it.hallmark.search(chunk))
            self.radio = next(marked, self.radio)
        return results[self.radio]

    def _recognise(self, radio: Radio) -> None:
        self.radio, self._is_recognised = radio, True
        for other in self._parsers.keys() - {radio}:
            self._parsers[other].parse(b"", final=True)  # so that it keeps none of these bytes

    def _time(self, parsed: Parsed, arrival_s: float | None, *, final: bool) -> Packets:
        if self.tap and (whole := self._to_keep(parsed)):
            self.tap(whole)
        strays = self.clock.strays
        packets = self.clock.time(parsed.decoded, arrival_s, final=final)
        strays = self.clock.strays - strays
        self.counts.records -= strays
        self.counts.rejected += strays
        return self.senders.select(packets) if self.radio.names_senders else packets

    def _to_keep(self, parsed: Parsed) -> bytes:
        if self.senders.named is None or not self.radio.names_senders:
            return b"".join(parsed.whole)
        records = zip(parsed.whole, parsed.senders, strict=True)
        return b"".join(record for record, sender in records if sender in (0, self.senders.named))
