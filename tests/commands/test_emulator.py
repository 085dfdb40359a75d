"""The emulator against the protocol's description and the theory of speckle."""

from pathlib import Path

import captures
import cin
import numpy as np
import pytest
from harness import STRIP, fccd


def emulate(options, geometry="960x92"):
    fccd(f"emulate --geometry {geometry} {options} --out x.pcap --overwrite")
    return captures.datagrams_in(Path("x.pcap"))


def decode(datagrams, shape):
    stream = np.frombuffer(b"".join(datagram[8:] for datagram in datagrams), ">u2")
    words = stream.reshape(-1, cin.FLUSH_WORDS + shape[0] * shape[1] + 4)[:, cin.FLUSH_WORDS : -4]
    images = np.empty(words.shape, np.uint16)
    images[:, cin.pixel_map(*shape)] = words
    return images.reshape(-1, *shape)


def test_its_packets_follow_the_protocol():
    sent = emulate("--frames 2 --first-number 65535", "1152x960")
    expected = [packet for frame in cin.packets(decode(sent, (960, 1152)), 65535) for packet in frame]
    assert len(sent) == 2 * 271
    assert [(p[:8], len(p), p[-8:]) for p in sent] == [(p[:8], len(p), p[-8:]) for p in expected]


def test_the_seed_fixes_everything():
    assert emulate("--frames 2 --seed 5") == emulate("--frames 2 --seed 5") != emulate("--frames 2 --seed 6")


@pytest.mark.parametrize(("scene", "occupancy"), [("hits", 0.125), ("hits", 0.01), ("speckle", 0.125)])
@pytest.mark.usefixtures("emulated_loop")
def test_the_occupancy_is_as_asked(scene, occupancy):
    emulate(f"--frames 15 --scene {scene} --occupancy {occupancy}")
    fccd(f"replay x.pcap {STRIP} --out run.h5")
    assert fccd("info run.h5").summary["occupancy"] == pytest.approx(occupancy, rel=0.03)


def test_speckle_decays_as_the_theory_says():
    shape = (8, 960)
    dark = decode(emulate("--scene dark --frames 50", "960x8"), shape).mean(axis=0)
    options = "--scene speckle --frames 3000 --occupancy 0.6 --speckle-modes 2 --speckle-decay 0.1"
    photons = np.rint((decode(emulate(options, "960x8"), shape) - dark) / 320)
    radius = np.hypot(*np.meshgrid(np.arange(960) - 479.5, np.arange(8) - 3.5))
    ring = (radius > 300) & (radius < 460)
    rate = 0.1 * (radius[ring] / 480) ** 2
    counts = photons[:, ring] / photons[:, ring].mean(axis=0)
    for delay in (1, 4, 10, 40):
        expected = 1 + np.exp(-2 * rate * delay).mean() / 2
        assert (counts[:-delay] * counts[delay:]).mean() == pytest.approx(expected, abs=0.01)


def test_each_fault_edits_the_stream_as_described():
    clean = emulate("--frames 4")
    assert emulate("--frames 4 --faults drop@1:20+3") == clean[:42] + clean[45:]
    assert emulate("--frames 4 --faults SKIP@1+2") == clean[:22] + clean[66:]
    assert emulate("--frames 4 --faults swap@0:21") == [*clean[:21], clean[22], clean[21], *clean[23:]]
    assert emulate("--frames 4 --faults duplicates=1") == [packet for packet in clean for _ in "12"]
    assert [len(p) for p in emulate("--frames 4 --faults junk@0:0")[:5]] == [0, 7, 8192, 9000, 8192]
    assert [p[7] for p in emulate("--frames 4 --faults restart@2")[::22]] == [0, 1, 0, 1]
    assert len(emulate("--frames 4 --faults trailers=1")) == len(clean) + 4
    assert (decode(emulate("--frames 4 --faults bad@2:5"), (92, 960)) >= 0x2000).sum() == 1


@pytest.mark.parametrize("faults", ["drop", "drop@1", "drop@1:22", "skip@1:2", "loss=2", "loss=nan", "smoke@3"])
def test_a_malformed_fault_is_named(faults):
    assert f"'{faults}'" in fccd(f"emulate --geometry 960x92 --frames 1 --faults {faults} --out x.pcap", 2).log
    assert not list(Path().iterdir())
