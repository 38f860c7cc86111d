"""Plays plain arrays through the models."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...drivers.arrays import CsiArrays
from ...drivers.stream import PacketStream
from ...models.sensor import Sensor
from ...models.store.folders import load_models
from ...models.store.model import Model
from ...models.tasks import FreezeSetting
from ..bus.event_builder import EventBuilder
from ..bus.publisher import Run
from ..events import Event
from .blind_spots import describe_blind_spots, describe_damage


def detect(
    arrays: CsiArrays,
    *,
    models: str | Path | Iterable[str | Path] = (),
    freezes: FreezeSetting = "watch",
) -> list[Event]:
    """The events in arrays, as `replay` finds them in a file. Times count from the first packet.

    What a model could not watch is a warning of the logger `csid`.
    """
    folders = [models] if isinstance(models, str | Path) else models
    events, blind_spots = play_arrays(arrays, load_models([*map(Path, folders)], freezes))
    for sentence in blind_spots:
        logging.getLogger("csid").warning("%s", sentence)
    return events


def play_arrays(arrays: CsiArrays, models: Sequence[Model]) -> tuple[list[Event], list[str]]:
    """The events, and a sentence for each cause of time that was not watched."""
    sensor = Sensor(models)
    builder = EventBuilder(Run(), "arrays", "replay", lambda _: None)
    events = builder.build(sensor.run(arrays.packets()))
    damage = describe_damage(arrays.damaged_s, sensor.last_s, "the file")
    return events, describe_blind_spots(sensor, PacketStream()) + damage
