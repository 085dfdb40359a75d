"""Writes and reads packet captures, from the formats' descriptions."""

import struct

ETHERNET, NULL, RAW, COOKED, COOKED2 = 1, 0, 101, 113, 276
START = 1_700_000_000


def ip_packets(datagram, ident, mtu):
    udp = struct.pack(">4H", 49203, 49201, 8 + len(datagram), 0) + datagram
    step = (mtu - 20) // 8 * 8
    for at in range(0, len(udp), step):
        piece = udp[at : at + step]
        place = at // 8 | (0x2000 if at + step < len(udp) else 0)
        addresses = bytes([127, 0, 0, 1] * 2)
        yield struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(piece), ident % 65536, place, 64, 17, 0) + addresses + piece


def link_header(link, vlans):
    protocols = b"".join(struct.pack(">HH", tag, 5) for tag in vlans) + b"\x08\x00"
    return {
        ETHERNET: bytes(12) + protocols,
        COOKED: bytes(14) + protocols,
        COOKED2: b"\x08\x00" + bytes(18),
        NULL: struct.pack("<I", 2),
        RAW: b"",
    }[link]


def records(frames, link=ETHERNET, vlans=(), mtu=9000, period_us=1000):
    """(microseconds, bytes) for each packet, with frame k of the list at k periods."""
    timed = [(k * period_us + i, datagram) for k, frame in enumerate(frames) for i, datagram in enumerate(frame)]
    return [
        (time, link_header(link, vlans) + packet)
        for ident, (time, datagram) in enumerate(timed)
        for packet in ip_packets(datagram, ident, mtu)
    ]


def pcap(timed, link=ETHERNET, order="<", nanoseconds=False, snap=65535, start=START):
    parts = [struct.pack(order + "IHHIIII", 0xA1B23C4D if nanoseconds else 0xA1B2C3D4, 2, 4, 0, 0, snap, link)]
    for time, data in timed:
        fraction = time % 10**6 * (1000 if nanoseconds else 1)
        parts += [struct.pack(order + "4I", start + time // 10**6, fraction, len(data[:snap]), len(data)), data[:snap]]
    return b"".join(parts)


def pcapng(timed, link=ETHERNET):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    in_nanoseconds = struct.pack("<HHB3xI", 9, 1, 9, 0)
    parts = [
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack("<HHI", link, 0, 65535) + in_nanoseconds),
        block(4, bytes(4)),
    ]
    for time, data in timed:
        stamp = (START * 10**6 + time) * 1000
        parts.append(block(6, struct.pack("<5I", 0, stamp >> 32, stamp % 2**32, len(data), len(data)) + data))
    return b"".join(parts)


def datagrams_in(path):
    """The UDP payloads of a little-endian Ethernet pcap."""
    data, at, found = path.read_bytes(), 24, []
    while at < len(data):
        (size,) = struct.unpack_from("<I", data, at + 8)
        found.append(data[at + 16 + 42 : at + 16 + size])
        at += 16 + size
    return found
