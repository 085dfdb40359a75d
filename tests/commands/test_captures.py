"""Captures in the forms that people have, whole and damaged."""

import random
import subprocess
from pathlib import Path

import captures
import cin
import numpy as np
import pytest
from captures import COOKED, COOKED2, ETHERNET, NULL, RAW, pcap, pcapng, records
from harness import FCCD, Run, fccd, write_capture

WORDS = cin.lit_images(4)
FRAMES = cin.packets(WORDS, 65534)


def replay(capture, status=0, more=""):
    Path("in.cap").write_bytes(capture)
    return fccd(f"replay in.cap --geometry 960x92 --storage raw --out run.h5 {more}", status)


def among_other_traffic():
    arp = bytes(12) + b"\x08\x06" + bytes(28)
    control = records([[b"\x00\x01\x00\x01", b"dummy data"]])
    return pcap([(0, arp), (0, b"\x00"), *control, *records(FRAMES)])


def fragments_in_reverse():
    timed = records(FRAMES, mtu=1500)
    return pcap([record for at in range(0, len(timed), 6) for record in reversed(timed[at : at + 6])])


FORMS = {
    "big-endian": lambda: pcap(records(FRAMES), order=">"),
    "nanoseconds": lambda: pcap(records(FRAMES), nanoseconds=True),
    "pcapng": lambda: pcapng(records(FRAMES)),
    "loopback": lambda: pcap(records(FRAMES, NULL), NULL),
    "raw ip": lambda: pcap(records(FRAMES, RAW), RAW),
    "cooked": lambda: pcap(records(FRAMES, COOKED), COOKED),
    "cooked 2, each packet twice": lambda: pcapng([r for r in records(FRAMES, COOKED2) for _ in "12"], COOKED2),
    "stacked vlans": lambda: pcap(records(FRAMES, ETHERNET, (0x88A8, 0x8100))),
    "fragments, each twice": lambda: pcap([r for r in records(FRAMES, mtu=1500) for _ in "12"]),
    "fragments in reverse": fragments_in_reverse,
    "segmentation offload": lambda: pcap(
        records([[b"".join(frame[at : at + 7]) for at in range(0, 22, 7)] for frame in FRAMES], mtu=65535)
    ),
    "other traffic": among_other_traffic,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frames(form):
    result = replay(FORMS[form]())
    run = Run("run.h5")
    assert np.array_equal(run.images(), WORDS)
    assert run.time - captures.START == pytest.approx([0, 0.001, 0.002, 0.003], abs=1e-6)
    assert "warning" not in result.log


def test_a_lost_fragment_costs_its_packet_only():
    timed = records(FRAMES, mtu=1500)
    del timed[6 * 25 + 2]
    assert replay(pcap(timed), 3).summary["packets_incomplete"] == 1
    assert Run("run.h5").data["lost"].tolist() == [[1, 3, 1]]


def test_a_capture_cut_in_mid_record_keeps_what_is_whole_and_says_where():
    capture = pcap(records(FRAMES))
    result = replay(capture[: len(capture) * 5 // 8], 3)
    run = Run("run.h5")
    assert "in.cap is damaged or cut off after record 54" in result.log
    assert result.books == run.books == (2, 1, 0)
    assert np.array_equal(run.images()[:2], WORDS[:2])
    assert not run.complete


@pytest.mark.parametrize(
    ("capture", "cause"),
    [
        (lambda: pcap(records(FRAMES), snap=1500), "snap length"),
        (lambda: pcap(records(FRAMES, mtu=1500)[::6]), "filtered by port"),
        (lambda: pcap(records(FRAMES), link=105), "link type"),
        (lambda: pcap([]), "holds no frame"),
        (lambda: b"", "not a pcap"),
        (lambda: b"frame,pixel\n" * 100, "not a pcap"),
        (lambda: pcap(records(cin.packets(cin.dark_images(1, (90, 960))))), "--geometry 960x90"),
        (lambda: pcap(records(cin.packets(cin.dark_images(5, (92, 1152))))), "--geometry 1152x92"),
        (lambda: pcap(records(cin.packets(cin.dark_images(3, (1920, 960))))), "--geometry 960x1920"),
        (lambda: pcap(records(cin.packets(WORDS, surplus=bytes(312)))), "--extra-bytes=312"),
    ],
)
def test_an_unusable_capture_gets_one_message_and_leaves_no_file(capture, cause):
    assert cause in replay(capture(), 2, "--ranks 2").log
    assert [path.name for path in Path().iterdir()] == ["in.cap"]


def test_a_standing_difference_in_length_can_be_configured():
    replay(pcap(records(cin.packets(WORDS, surplus=bytes(312)))), more="--extra-bytes 312")
    assert np.array_equal(Run("run.h5").images(), WORDS)

    short = [[*frame[:-1], frame[-1][:-320] + cin.TAIL] for frame in FRAMES]
    replay(pcap(records(short)), more="--extra-bytes=-312 --overwrite")
    assert ((Run("run.h5").images() == 0x2000).sum(axis=(1, 2)) == 156).all()


def test_a_whole_lap_of_lost_frames_is_seen_by_the_clock():
    later = [(time + 65_540_000, data) for time, data in records(cin.packets(WORDS, 4))]
    Path("in.cap").write_bytes(pcap(records(cin.packets(WORDS)) + later))
    result = fccd("replay in.cap --geometry 960x92 --storage raw --out run.h5", 3)
    assert result.books == (8, 0, 65536)


def test_a_step_of_the_capturing_hosts_clock_changes_no_pixel():
    timed = records(FRAMES)
    replay(pcap([(time + (5 * 10**6 if 30 <= k < 70 else 0), data) for k, (time, data) in enumerate(timed)]))
    assert np.array_equal(Run("run.h5").images(), WORDS)


def test_frames_counts_numbers_whether_they_arrived_or_not():
    write_capture("in.cap", [FRAMES[0], FRAMES[2], FRAMES[3]])
    raw = "replay in.cap --geometry 960x92 --storage raw --out run.h5 --overwrite"
    assert fccd(f"{raw} --frames 3", 3).books == (2, 0, 1)
    assert fccd(f"{raw} --frames 6", 3).books == (3, 0, 3)
    assert fccd(f"{raw} --frames 2 --skip-frames 2").books == (2, 0, 0)


def test_random_damage_to_headers_never_crashes():
    chance = random.Random(7)
    for _ in range(40):
        timed = records(FRAMES, mtu=chance.choice([1500, 9000]))
        for at in chance.sample(range(len(timed)), 6):
            data = bytearray(timed[at][1])
            data[chance.randrange(12, 40)] = chance.randrange(256)
            timed[at] = (timed[at][0], bytes(data[: chance.choice([20, 36, 9000, 9000])]))
        Path("in.cap").write_bytes(pcap(timed))
        command = [FCCD, "replay", "in.cap", "--geometry=960x92", "--storage=raw", "--out=run.h5", "--overwrite"]
        assert subprocess.run(command, capture_output=True).returncode in (0, 2, 3)
