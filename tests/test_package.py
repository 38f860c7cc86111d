import ast
import json
import os
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest

from csid.drivers.simulator.recording import simulate
from support import ROOT

LAYERS = ("drivers", "models", "daemon")
EXTRAS = {"torch", "onnx", "optuna", "matplotlib", "aiohttp", "jinja2"}


def imported_names(source):
    """Every part of every dotted name that some code imports."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [getattr(node, "module", None) or "", *(it.name for it in node.names)]
    return {part for name in names for part in name.split(".")}


@pytest.mark.parametrize(
    "line", ["import csid.daemon", "from csid import daemon", "from ..daemon.bus import client"]
)
def test_every_form_of_import_is_seen(line):
    assert "daemon" in imported_names(line)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    above = set(LAYERS[LAYERS.index(layer) + 1 :])
    for path in (ROOT / layer).rglob("*.py"):
        assert not above & imported_names(path.read_text()), path


def test_only_its_driver_and_the_simulator_know_the_intel_card():
    paths = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    knowing = {
        path.parent.name for path in paths if "intel5300" in imported_names(path.read_text())
    }

    assert knowing == {"radios", "simulator"}


def test_the_wheel_holds_every_file_and_replays_without_an_extra(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    build = ["wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", source]
    subprocess.run([sys.executable, "-m", "pip", *build], cwd=tmp_path, check=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    (tmp_path / "walk.dat").write_bytes(simulate("still:2,fast_walk:6")[0])
    program = (
        "import json, sys, csid.daemon as d;"
        "print(json.dumps([[e.label for e in d.replay('walk.dat')], d.__file__, [*sys.modules]]))"
    )

    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}
    )

    labels, origin, modules = json.loads(output)
    assert origin.startswith(str(site))
    assert {"fast_walk", "slow_walk"} & set(labels)
    assert not {*EXTRAS, "scipy"} & set(modules)
    files = [path for layer in LAYERS for path in (source / layer).rglob("*") if path.is_file()]
    assert not [path for path in files if not (site / "csid" / path.relative_to(source)).exists()]
