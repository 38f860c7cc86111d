import re

import pytest

from csid.daemon.config.settings import MAX_SOURCES, Config, parse_source
from csid.drivers.errors import UsageError
from support import ROOT

SHIPPED = (ROOT / "config.yaml").read_text()


def load(tmp_path, text, encoding="utf-8", **options):
    (path := tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    return Config.load(path, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SHIPPED, "utf-8"),
        (SHIPPED.replace("\n", "\r\n"), "utf-8-sig"),
        (SHIPPED, "utf-16"),
        ("", "ascii"),
    ],
    ids=["shipped", "windows", "utf-16", "empty"],
)
def test_the_shipped_file_holds_the_defaults(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding).model_dump() == Config().model_dump()


def test_a_task_names_its_bundled_model_unless_a_folder_has_its_name(tmp_path):
    (tmp_path / "gait").mkdir()

    gesture, gait = load(tmp_path, "models: [gesture, gait]").models

    assert (str(gesture), gait) == ("gesture", tmp_path / "gait")


def test_the_examples_in_the_shipped_file_are_valid(tmp_path):
    config = load(tmp_path, re.sub(r"(?m)^  # (?=[- ]|\w+:)", "  ", SHIPPED))

    assert [source.name for source in config.sources] == ["netlink", "hall"]
    assert config.models == [tmp_path / "models/my-gestures"]
    assert config.curve.clients == [tmp_path / "keys/laptop.key"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nsorces: netlink", ":2:1: sorces: unknown key; did you mean sources?"),
        ("sorces:", ":1:1: sorces: unknown key"),
        ("log:\nlevel: info", ":2:1: level: unknown key; check its indentation"),
        ("netlink:\n  group: many", ":2:3: netlink.group: it should be a valid integer"),
        (
            "sources:\n- netlink\n- address: http://x:1",
            ":3:3: sources[1].address: 'http://x:1' is not",
        ),
        ("sources:\n- name: hall", ":2:3: sources[0].address: Field required"),
        ("sources: tcp://localhost", "needs a host and a port"),
        ("sources: [netlink, netlink]", "used by 2 sources"),
        (f"sources: {[f'f{n}' for n in range(MAX_SOURCES + 1)]}", f"at most {MAX_SOURCES}"),
        ("log: {}\nlog: {}", ":2:1: log is given twice"),
        ("log:\n\tlevel: info", ":2:1: not valid YAML"),
        ("a: &a [x]\nb: [*a, *a]", "alias"),
        ("version: 2", ":1:1: version"),
        ("just words", "key: value"),
        ("#" * 70_000, "over the limit"),
        ("[" * 60_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(tmp_path, text)


def test_names_stay_as_they_were_typed(tmp_path):
    config = load(tmp_path, "sources: [{name: no, address: a}, {name: 1.10, address: b}]")

    assert [source.name for source in config.sources] == ["no", "1.10"]


def test_a_sender_of_digits_alone_is_not_taken_for_a_number(tmp_path):
    config = load(tmp_path, "sources: [{address: a, sender: 12:34:56:12:34:56}]")

    assert config.sources[0].sender == 0x123456123456


def test_options_override_the_file_and_leave_the_rest(tmp_path):
    sources = [parse_source("hall=tcp://:8090"), parse_source("-")]

    config = load(tmp_path, "sources: netlink\nlog: {level: ERROR}", sources=sources, models=())

    assert [(it.name, it.address) for it in config.sources] == [
        ("hall", "tcp://:8090"),
        ("stdin", "-"),
    ]
    assert config.log.level == "error"
