"""How much of a recording's time went with its damaged records."""

from .stream import PacketStream


def damaged_s(stream: PacketStream, duration_s: float) -> float:
    """An estimate, once the stream is read. Such losses leave holes too short to be gaps."""
    counts = stream.counts
    if not counts.records:
        return 0.0
    record_bytes = (stream.n_bytes - counts.skipped_bytes) / (counts.records + counts.rejected)
    n_damaged = max(counts.rejected, counts.skipped_bytes / record_bytes)
    return n_damaged * duration_s / counts.records
