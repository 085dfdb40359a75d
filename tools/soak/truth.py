"""What the emulated camera sends and what must be stored of it, worked out in NumPy from captures."""

from pathlib import Path

import captures
import cin
import numpy as np
from harness import fccd
from numpy.typing import NDArray

Words = NDArray[np.uint16]
BAD_BIT = 0x2000
SIGMA = 4
LOOP_FRAMES = 15


class Mode:
    """One of the paper's two geometries, at its rate. Leaves its dark in the data root."""

    def __init__(self, rows: int, fps: int) -> None:
        self.rows, self.fps = rows, fps
        self.geometry = f"960x{rows}"
        self.dark_file = f"dark_{rows}.h5"
        self.pixel_of_word = cin.pixel_map(rows, 960)
        self.packets = -(-(2 * (cin.FLUSH_WORDS + 960 * rows) + len(cin.TAIL)) // cin.PAYLOAD)

        dark, noise = (image.astype(np.float32) for image in cin.dark_and_noise(self._capture("dark", 20)))
        fccd(f"dark capture.pcap --geometry {self.geometry} --out data/{self.dark_file}")
        threshold = (dark.astype(float) + SIGMA * noise.astype(float)).astype(np.float32)
        self._words = self._capture("hits", LOOP_FRAMES)
        Path("capture.pcap").unlink()
        kept = (cin.thresholded(words, [dark] * 3, threshold) for words in self._words)
        self._events = [(np.flatnonzero(image).astype(np.uint32), image[image > 0]) for image in kept]

    def _capture(self, scene: str, frames: int) -> Words:
        fccd(f"emulate --geometry {self.geometry} --scene {scene} --frames {frames} --out capture.pcap --overwrite")
        payloads = b"".join(datagram[8:] for datagram in captures.datagrams_in(Path("capture.pcap")))
        sent = np.frombuffer(payloads, ">u2").reshape(frames, -1)[:, cin.FLUSH_WORDS : -len(cin.TAIL) // 2]
        images = np.empty(sent.shape, np.uint16)
        images[:, self.pixel_of_word] = sent
        return images

    def words(self, frame: int) -> Words:
        """The flat image of the camera's frame, counted from its first."""
        return np.asarray(self._words[frame % LOOP_FRAMES])

    def events(self, frame: int) -> tuple[NDArray[np.uint32], Words]:
        return self._events[frame % LOOP_FRAMES]

    def pixels_in(self, first_packet: int, packets: int) -> NDArray[np.int64]:
        first, end = (max(0, k * cin.PAYLOAD // 2 - cin.FLUSH_WORDS) for k in (first_packet, first_packet + packets))
        return np.asarray(self.pixel_of_word[first:end])

    def was_sent(self, image: Words) -> bool:
        """Whether the known pixels are all those of one frame."""
        unknown = image & BAD_BIT != 0
        likely = (words for words in self._words if (unknown[:64] | (words[:64] == image[:64])).all())
        return any((unknown | (words == image)).all() for words in likely)
