import json

import jsonschema
import pytest
from live_support import Daemon, sending

from csid.daemon.events import TOPICS
from csid.daemon.schema import json_schema
from support import ROOT

PUBLISHED = json.loads((ROOT / "docs/events.schema.json").read_text())
REFERENCE = (ROOT / "docs/events.md").read_text()


def test_the_published_schema_is_that_of_the_models():
    assert json_schema() == PUBLISHED, "python -m csid.daemon.schema > docs/events.schema.json"


def test_the_reference_names_every_topic_and_field():
    fields = {name for part in PUBLISHED["$defs"].values() for name in part["properties"]}

    assert [name for name in [*TOPICS, *fields] if f"`{name}`" not in REFERENCE] == []


def test_the_schema_takes_what_a_daemon_sends_and_no_less(tmp_path):
    with Daemon(tmp_path) as daemon:
        with sending(daemon.port):
            daemon.hear("fog.start")
        daemon.hear("fog.end")
    validator = jsonschema.Draft202012Validator(PUBLISHED)
    messages = [json.loads(it.to_json()) for it in daemon.heard if it.topic in TOPICS]

    for message in [*messages, json.loads(REFERENCE.split("```json")[1].split("```")[0])]:
        validator.validate(message)
    del messages[-1]["reason"]
    with pytest.raises(jsonschema.ValidationError):
        validator.validate(messages[-1])
