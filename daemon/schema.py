"""The JSON Schema of the bus. `python -m csid.daemon.schema` prints docs/events.schema.json."""

import json
import sys
from typing import Any

from .events import Status, by_topic


def json_schema() -> dict[str, Any]:
    """Describes the second frame of every message on the event endpoint."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message on csid's bus",
        **by_topic(Status).json_schema(by_alias=True, mode="serialization"),
    }


if __name__ == "__main__":
    sys.stdout.write(json.dumps(json_schema(), indent=2) + "\n")
