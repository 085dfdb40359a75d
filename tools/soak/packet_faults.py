"""Random faults for the emulator, and what each must do to the frames."""

import random
from dataclasses import dataclass, field

from .truth import Mode


@dataclass
class PacketFaults:
    words: list[str] = field(default_factory=list)
    # By frame, the packets that are never sent, and the number of words that get the bad bit.
    dropped: dict[int, set[int]] = field(default_factory=dict)
    marked: dict[int, int] = field(default_factory=dict)

    def drop(self, mode: Mode, frame: int, packet: int, count: int) -> None:
        self.words.append(f"drop@{frame}:{packet}+{count}")
        for place in range(packet, packet + count):
            self.dropped.setdefault(frame + place // mode.packets, set()).add(place % mode.packets)


def random_faults(chance: random.Random, mode: Mode, frames: int, count: int) -> PacketFaults:
    faults = PacketFaults()
    # Each has some frames to itself, so that its effect is known. Nothing could show that a first frame was lost.
    reach = max(6, 1 + (257 + mode.packets) // mode.packets + 2)
    places = range(1, frames - reach, reach)
    for frame in chance.sample(places, min(count, len(places))):
        packet = chance.choice([0, mode.packets - 1, chance.randrange(mode.packets)])
        kind = chance.choice(["drop", "burst", "frames", "bad", "swap", "duplicate", "stray", "junk"])
        if kind == "drop":
            faults.drop(mode, frame, packet, 1)
        elif kind == "burst":
            faults.drop(mode, frame, packet, chance.choice([2, mode.packets, 128, 255, 256, 257]))
        elif kind == "frames":
            faults.drop(mode, frame, 0, mode.packets * chance.randint(1, 3))
        else:
            faults.words.append(f"{kind}@{frame}:{packet}")
            faults.marked[frame] = int(kind == "bad")
    if chance.random() < 0.3:
        lost = chance.choice([1, mode.packets, mode.packets + 1])
        faults.drop(mode, *divmod(frames * mode.packets - lost, mode.packets), lost)
    faults.words += [f"{kind}=0.002" for kind in ("reorder", "duplicates", "trailers") if chance.random() < 0.5]
    return faults
