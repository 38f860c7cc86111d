"""Made-up output of an ESP32 and of Nexmon, written from their formats and not with csid's code."""

import base64
import struct
from itertools import pairwise

import numpy as np

from csid.drivers.packets import Packets
from csid.drivers.stream import PacketStream

MAC, OTHER_MAC = "1a:00:00:00:00:00", "02:00:00:00:00:07"
LEGACY = np.r_[-26:0, 1:27]
EPOCH_US = 1_800_000_000 * 10**6


def channel(tones, time_s=0.0, moving=False, seed=0):
    """A room's response, of about size 30, with an echo that turns 12 times a second if moving."""
    rng = np.random.default_rng(seed)
    gains, delays = rng.normal(size=(4, 2)) @ (1, 1j), rng.uniform(0, 0.03, 4)
    static = 30 + 4 * np.exp(-2j * np.pi * np.outer(tones, delays)) @ gains
    echo = 8 * np.exp(2j * np.pi * (12 * time_s * moving - 0.04 * np.asarray(tones)))
    noise = np.random.default_rng([seed, round(time_s * 1e6)]).normal(0, 0.4, (len(tones), 2))
    return np.round(static + echo + noise @ (1, 1j))


def placed(values, places, size):
    bins = np.zeros(size, complex)
    bins[places] = values
    return bins


def esp32_line(pairs, time_us=0, columns=25, *, mac=MAC, secondary=0, number=0, **options):
    values = np.stack([pairs.imag, pairs.real], axis=1).astype(int).ravel().tolist()
    length, flag = options.get("length", len(values)), options.get("invalid", 0)
    listed = '"[' + ",".join(map(str, values)) + ']"'
    if options.get("base64"):
        listed = base64.b64encode(np.array(values, np.int8).tobytes()).decode()
    radio = f"{mac},-55,11,1,0,0,1,1,0,0,0,0,-96,0,6,{secondary},{time_us},0,44,0"
    cells = {
        25: f"{number},{radio},{length},{flag},{listed}",
        15: f"{number},{mac},-55,11,-96,8,30,6,{time_us},44,0,{length},{flag},{listed}",
        28: f"{number},77,0,unknown,{radio},{length},0,{listed}",
        30: f"{number},2025-08-24 11:54:34.540,0,unknown,{radio},30,8,{length},0,{listed}",
        26: f"AP,{radio},0,0.28,{length},[{' '.join(map(str, values))} ]",
    }
    return f"CSI_DATA,{cells[columns]}\n".encode()


def esp32_lines(duration_s, moving_s=np.inf, start_us=0, rate_hz=100, seed=0, **options):
    """A room that is still until `moving_s`."""
    return [
        esp32_line(
            placed(channel(LEGACY, n / rate_hz, n >= moving_s * rate_hz, seed), LEGACY, 64),
            (start_us + n * 10**6 // rate_hz + 2**31) % 2**32 - 2**31,
            number=n,
            **options,
        )
        for n in range(round(duration_s * rate_hz))
    ]


def nexmon_payload(bins, *, mac=MAC, sequence=0, cell=0, chip=0x65, primary=0, exponent=0):
    chanspec = 0xC02A | {64: 2, 128: 3, 256: 4}[len(bins)] << 11 | primary << 8
    parts = np.stack([bins.real, bins.imag], axis=1).astype(np.int64)
    if sizes := {0xDEAD: (9, 5), 0x6A: (12, 6)}.get(chip):
        n_bits, n_exponent_bits = sizes
        real, imaginary = (np.abs(parts) | (parts < 0) << n_bits - 1).T
        words = (real << n_bits | imaginary) << n_exponent_bits | exponent % 2**n_exponent_bits
        values = words.astype("<u4").tobytes()
    else:
        values = parts.astype("<i2").tobytes()
    sender = bytes.fromhex(mac.replace(":", ""))
    return (
        struct.pack("<HbB6s4H", 0x1111, -55, 0x88, sender, sequence, cell, chanspec, chip) + values
    )


def nexmon_payloads(duration_s, moving_s=np.inf, rate_hz=100, seed=0, **options):
    """The same room for a Pi, as (time in microseconds, payload)."""
    return [
        (
            EPOCH_US + n * 10**6 // rate_hz,
            nexmon_payload(
                placed(channel(LEGACY, n / rate_hz, n >= moving_s * rate_hz, seed), LEGACY, 64),
                **options,
            ),
        )
        for n in range(round(duration_s * rate_hz))
    ]


def frame_of(payload, link_size=14, port=5500):
    ip = struct.pack(">BxH5xB2x8s", 0x45, 28 + len(payload), 17, b"\n" * 4 + b"\xff" * 4)
    return bytes(link_size) + ip + struct.pack(">4H", port, port, 8 + len(payload), 0) + payload


def pcap_parts(payloads, order="<", ticks=10**6, link=(1, 14)):
    """The file header, then each record."""
    magic = 0xA1B2C3D4 if ticks == 10**6 else 0xA1B23C4D
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 1 << 18, link[0])]
    for time_us, payload in payloads:
        frame = frame_of(payload, link[1])
        time = divmod(time_us * ticks // 10**6, ticks)
        parts.append(struct.pack(order + "4I", *time, len(frame), len(frame)) + frame)
    return parts


def pcap(payloads, **options):
    return b"".join(pcap_parts(payloads, **options))


def pcapng_parts(payloads):
    """As dumpcap writes it, in nanoseconds."""

    def block(kind, body):
        size = struct.pack("<I", 12 + len(body) + -len(body) % 4)
        return struct.pack("<I", kind) + size + body + bytes(-len(body) % 4) + size

    options = struct.pack("<HH8sHHB7x", 2, 5, b"wlan0", 9, 1, 9)
    blocks = [block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))]
    blocks.append(block(1, struct.pack("<HHI", 1, 0, 1 << 18) + options))
    for time_us, payload in payloads:
        frame, time = frame_of(payload), divmod(time_us * 1000, 2**32)
        blocks.append(block(6, struct.pack("<5I", 0, *time, len(frame), len(frame)) + frame))
    return blocks


def pcapng(payloads):
    return b"".join(pcapng_parts(payloads))


def read(data, cuts=(), **options):
    """The packets of some bytes, and their stream."""
    stream = PacketStream(**options)
    chunks = (data[a:b] for a, b in pairwise([0, *sorted(cuts), len(data)]))
    return Packets.join(list(stream.read(chunks))), stream


def same(first, second):
    both = Packets.join([first, second])  # which fills both up alike
    first, second = both[: len(first)], both[len(first) :]
    return all(
        np.array_equal(getattr(first, name), getattr(second, name))
        for name in ("time_s", "breaks", "csi", "layout", "sender")
    )


def tones_of(layout, spacing_hz=312_500):
    return np.round(np.array(layout.subcarrier_hz) / spacing_hz).astype(int)
