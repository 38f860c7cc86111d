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


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    above = set(LAYERS[LAYERS.index(layer) + 1 :])

    for path in (ROOT / layer).rglob("*.py"):
        nodes = [n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)]
        assert not above & {part for n in nodes for part in (n.module or "").split(".")}, path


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
    assert not EXTRAS & set(modules)
    files = [path for layer in LAYERS for path in (source / layer).rglob("*") if path.is_file()]
    assert not [path for path in files if not (site / "csid" / path.relative_to(source)).exists()]
