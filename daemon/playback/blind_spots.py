"""Says for how long a recording could not be watched, since silence would read as "nothing"."""

from collections import defaultdict
from typing import Final

from ...drivers.stream import PacketStream
from ...models.sensor import Sensor
from ...models.watched import Sight

WORTH_SAYING_S: Final = 0.75


def describe_blind_spots(sensor: Sensor, stream: PacketStream) -> list[str]:
    """A sentence for each cause, once a recording has been played."""
    names: defaultdict[tuple[Sight, float], list[str]] = defaultdict(list)
    for runner in sensor.runners:
        for sight, blind_s in runner.watched.unwatched_s.items():
            if blind_s >= WORTH_SAYING_S or Sight.WATCHED not in runner.watched.seconds:
                names[sight, round(blind_s, 1)].append(runner.card.name)
    lines = [
        f"{', '.join(models)} could not watch for {blind_s:g} s of {sensor.last_s:.1f}: {sight}"
        for (sight, blind_s), models in names.items()
    ]
    counts = stream.counts
    if counts.records:
        record_bytes = (stream.n_bytes - counts.skipped_bytes) / (counts.records + counts.rejected)
        n_damaged = max(counts.rejected, counts.skipped_bytes / record_bytes)
        damaged_s = n_damaged * sensor.last_s / counts.records
        if damaged_s >= WORTH_SAYING_S:
            share = n_damaged / (n_damaged + counts.records)
            lines.append(
                f"could not watch for about {damaged_s:.0f} s, {share:.0%} of the file: damaged"
            )
    return lines
