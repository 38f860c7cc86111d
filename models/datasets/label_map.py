"""Gives labels other names, as `--map` asks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ...drivers.errors import UsageError
from .labels import LabelledRecording
from .names import name_key
from .spans import join_overlaps


def new_names(labels: Sequence[str], rules: Sequence[str]) -> dict[str, str]:
    """For each label, its name after the first `OLD=NEW` that fits. OLD may hold `*`."""
    renamed: dict[str, str] = {}
    spellings = {name_key(label): label for label in labels}
    for rule in rules:
        old, _, new = map(str.strip, rule.rpartition("="))
        if not (old and new.isprintable() and new):
            raise UsageError(f"--map {rule!r} should be OLD=NEW, such as akinesia=fog")
        pattern = name_key(old).replace("[", "[[]").replace("?", "[?]")
        fitting = [label for label in labels if fnmatchcase(name_key(label), pattern)]
        if not fitting:
            there = ", ".join(labels) or "none"
            raise UsageError(f"--map {rule!r} fits no label: there are {there}")
        renamed = dict.fromkeys(fitting, spellings.setdefault(name_key(new), new)) | renamed
    return {label: renamed.get(label, label) for label in labels}


def relabelled(recording: LabelledRecording, names: Mapping[str, str]) -> LabelledRecording:
    """The recording with the new names."""
    spans = (span._replace(label=names[span.label]) for span in recording.spans)
    return replace(recording, spans=join_overlaps(spans))
