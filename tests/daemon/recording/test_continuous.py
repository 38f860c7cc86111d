import subprocess
from datetime import UTC, datetime, timedelta

from live_support import (
    PATIENCE_S,
    RECORD_SIZE,
    Daemon,
    eventually,
    namespace,
    private_env,
    running,
    scene,
    sending,
    split_records,
)

from csid.daemon import replay
from csid.daemon.recording.continuous import RecordingWriter
from csid.daemon.recording.sidecar import Sidecar
from csid.daemon.recording.tap import Chunk
from csid.drivers.radios.intel5300.encoder import encode_other
from support import CSID, run_csid, still_bytes


def test_files_are_byte_exact_whole_rotated_and_never_overwritten(tmp_path):
    whole = encode_other(bytes(1500)).join(split_records(still_bytes(15)))
    (source := tmp_path / "in.dat").write_bytes(b"junk" + whole + whole[:100])
    command = ["record", tmp_path / "out", "--source", source, "--rotate-mb", 0.5]

    runs = [run_csid(*command, env=private_env(tmp_path)).stdout.splitlines() for _ in range(2)]

    assert len({*runs[0], *runs[1]}) == len(list(tmp_path.glob("out/*"))) == 6
    for paths in runs:
        parts = [(tmp_path / path).read_bytes() for path in paths]
        assert b"".join(parts) == whole
        assert all(b"".join(split_records(part)) == part for part in parts)


def test_recording_beside_the_daemon_is_exact_and_dates_a_replay(tmp_path):
    with Daemon(tmp_path) as daemon, sending(daemon.port, head_start_s=0):
        began = datetime.now(UTC)
        options = {"env": private_env(tmp_path), "stdout": subprocess.PIPE, "text": True}
        with running(CSID, "record", tmp_path / "out", **options) as recorder:
            path = tmp_path / recorder.stdout.readline().strip()
            eventually(lambda: path.stat().st_size > 300 * RECORD_SIZE)
            recorder.terminate()
            assert recorder.wait(PATIENCE_S) == 0

    assert path.read_bytes() in scene()
    first = next(replay(path, models=tmp_path / "stand-in"))
    assert began - timedelta(seconds=1) < first.time < datetime.now(UTC)


def test_the_sidecar_follows_a_step_of_the_cards_clock(tmp_path):
    noon = datetime(2027, 1, 1, 12, tzinfo=UTC)
    with RecordingWriter(path := tmp_path / "a.dat", "room") as recording:
        recording.write(Chunk(still_bytes(1, start_us=9_000_000), noon + timedelta(seconds=0.99)))
        recording.write(Chunk(still_bytes(1, start_us=10_000_000), noon + timedelta(seconds=1.99)))
        recording.write(Chunk(still_bytes(1), noon + timedelta(seconds=60.99)))

    sidecar = Sidecar.beside(f"{path}.xz")

    assert len(sidecar.anchors) == 2
    assert [(sidecar.to_utc(at) - noon).total_seconds() for at in (1.5, 2.5)] == [1.5, 60.5]


def test_a_full_disk_leaves_whole_records(tmp_path):
    (source := tmp_path / "in.dat").write_bytes(still_bytes(100))
    (disk := tmp_path / "disk").mkdir()
    script = f"mount -t tmpfs -o size=1500k none {disk}; {CSID} record {disk} --source {source}"
    command = [*namespace("--mount"), "sh", "-c", f"{script} >&2; cat {disk}/*.dat"]

    result = subprocess.run(command, env=private_env(tmp_path), capture_output=True, check=False)

    assert b"No space left" in result.stderr
    assert source.read_bytes().startswith(result.stdout)
    assert len(result.stdout) % RECORD_SIZE == 0 < len(result.stdout)
