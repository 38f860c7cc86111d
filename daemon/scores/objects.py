"""Scores as JSON objects."""

from ...models.evaluation.control import Control
from ...models.evaluation.figures import Estimate
from ...models.evaluation.groups import Group
from ...models.evaluation.shares import Share
from ..process.text import printable


def group_object(group: Group) -> dict[str, object]:
    """All figures of a group."""
    evaluation = group.evaluation
    return {
        "group": group.name,
        "files": group.n_files,
        "simulated_files": group.n_simulated,
        "in_training_set": [printable(str(path)) for path in group.seen],
        "duration_s": round(group.duration_s, 3),
        "unwatched_s": {cause: round(it, 3) for cause, it in group.unwatched_s.items()},
        "damaged_s": round(group.damaged_s, 3),
        **evaluation.figures,
        "estimates": {name: _estimate(it) for name, it in evaluation.estimates.items()},
        "classes": {
            label: {name: _estimate(it) for name, it in shares.items()}
            for label, shares in evaluation.by_class().items()
        },
        "false_events": {
            kind: {**rate._asdict(), "per_hour": rate.per_hour, "upper_bound": rate.upper_bound}
            for kind, rate in evaluation.false_rates.items()
        },
        "confusion": [
            {"labelled": truth, "found": found, "count": count}
            for (truth, found), count in sorted(evaluation.confusion.items())
        ],
    }


def control_object(control: Control) -> dict[str, object]:
    """The static-channel control under each split."""
    splits = {
        split: _estimate(share) | {"leaks": control.leaks(split)}
        for split, share in control.right.items()
    }
    return {"chance": control.chance, **splits}


def _estimate(it: Estimate) -> dict[str, object]:
    counts = (
        {"count": it.part, "of": it.whole} if isinstance(it, Share) else {"people": len(it.shares)}
    )
    return {"value": it.value, **counts, "interval": it.interval}
