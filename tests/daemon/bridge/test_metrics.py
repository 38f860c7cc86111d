import re
import shutil
import socket
import subprocess
from urllib.request import urlopen

import pytest
import yaml
from bridge_support import event, source, status
from live_support import free_port
from prometheus_client import generate_latest

from csid.daemon.bridge.metrics import Metrics
from csid.daemon.events import DaemonGone
from csid.drivers.errors import CsidError
from support import ROOT, require

JOURNAL = {"error": None, "dropped": 0}


def after(*messages):
    metrics = Metrics(lambda: 0, lambda: True)
    for message in messages:
        metrics.take(message)
    return metrics


def text_after(*messages):
    return generate_latest(after(*messages)).decode()


def promtool(*args, **options):
    require(shutil.which("promtool"), "needs Prometheus's promtool")
    result = subprocess.run(["promtool", *args], capture_output=True, check=False, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_promtool_accepts_what_is_served_on_loopback():
    odd = {'居間 "a"\\\n': source("no_signal"), "room": source()}
    metrics, port = after(status(odd, journal=JOURNAL), event("gesture", "手招き")), free_port()

    with metrics.served_on(str(port)), urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
        served = answer.read()
        socket.create_server(("127.0.0.2", port)).close()  # so it has not taken every address
        with pytest.raises(CsidError, match="in use"), metrics.served_on(f":{port}"):
            pass

    promtool("check", "metrics", input=served)
    for line in [
        'csid_events_total{label="手招き",origin="live",source="room",topic="gesture"} 1.0',
        'csid_events_total{label="wave",origin="live",source="room",topic="gesture"} 0.0',
        'csid_packets_dropped_total{source="room"} 2.0',
        'csid_lag_seconds{source="room"} 0.25',
    ]:
        assert line in served.decode().splitlines()


def test_a_daemon_that_is_gone_leaves_no_figure_of_its_health():
    text = text_after(status(journal=JOURNAL), DaemonGone(reason="silent"))

    assert "csid_up 0.0" in text
    assert not re.search("csid_(source|model|journal|packet)", text)


def test_series_go_with_their_source():
    assert "room" not in text_after(status(), event("gesture", "wave"), status({"next": source()}))


def test_the_manual_lists_every_metric():
    served = re.findall(r"# TYPE (\w+)", text_after(status(journal=JOURNAL)))
    listed = re.findall(r"`(csid_\w+)`", (ROOT / "docs/monitoring.md").read_text())

    assert set(listed) == set(served)


def test_each_of_the_manuals_alerts_fires_for_its_fault_alone(tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/monitoring.md").read_text(), re.DOTALL)
    (tmp_path / "rules").write_text(next(it for it in blocks if it.startswith("groups:")))
    cases = {
        None: [status({"room": source(off=["gait"])}, journal=JOURNAL)],
        "CsidDown": [DaemonGone(reason="silent")],
        "CsidNotWatching": [status({"room": source("no_signal", off=["gait", "gesture"])})],
        "CsidJournalFailing": [status(journal=JOURNAL | {"error": "the disk is full"})],
    }
    tests = []
    for alert, messages in cases.items():
        samples = re.findall(r"(?m)^(csid_.*) (\S+)$", text_after(*messages))
        firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        tests.append(
            {
                "interval": "1m",
                "input_series": [{"series": it, "values": f"{n}+0x20"} for it, n in samples],
                "promql_expr_test": [{"expr": query, "eval_time": "15m", "exp_samples": firing}],
            }
        )
    (tmp_path / "tests").write_text(yaml.safe_dump({"rule_files": ["rules"], "tests": tests}))

    promtool("check", "rules", "rules", cwd=tmp_path)
    promtool("test", "rules", "tests", cwd=tmp_path)
