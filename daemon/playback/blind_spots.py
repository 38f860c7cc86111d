"""Says for how long a recording could not be watched, since silence would read as "nothing"."""

from collections import defaultdict
from typing import Final

from ...drivers.damage import damaged_s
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
    return lines + describe_damage(damaged_s(stream, sensor.last_s), sensor.last_s, "the file")


def describe_damage(lost_s: float, duration_s: float, of: str) -> list[str]:
    """The sentence on damaged records, if they matter."""
    if lost_s < WORTH_SAYING_S:
        return []
    share = lost_s / (lost_s + duration_s)
    return [f"could not watch for about {lost_s:.0f} s, {share:.0%} of {of}: damaged"]
