"""The camera's protocol and the paper's equations in plain NumPy, sharing no code with fccd."""

import struct

import numpy as np

PAYLOAD = 8184
FLUSH_WORDS = 1344
TAIL = bytes.fromhex("F0F1F2DEADF00D01")


def pixel_map(rows, columns):
    """The row-major pixel of each word."""
    width = columns // 96
    p = np.arange(rows * columns)
    s, x, y = p % 192, p // 192 % width, p // (192 * width)
    channel = 48 * (s // 4 % 2) + 12 * (3 - s % 4) + s // 16
    i = y * columns + channel * width + (width - 1 - x)
    return np.where(s // 8 % 2 == 0, i, rows * columns - 1 - i)


def packets(images, first_number=0, surplus=b""):
    """For each image, the list of its datagrams."""
    order = pixel_map(*images[0].shape)
    frames = []
    for number, image in enumerate(images, first_number):
        data = bytes(2 * FLUSH_WORDS) + image.ravel()[order].astype(">u2").tobytes() + surplus + TAIL
        frames.append(
            [
                bytes([k % 256]) + b"\xf0\xf1\xf2\xf3\xf4" + struct.pack(">H", number % 65536) + data[at : at + PAYLOAD]
                for k, at in enumerate(range(0, len(data), PAYLOAD))
            ]
        )
    return frames


def pixels_in_packets(shape, first, count):
    """A mask of the pixels that these packets carry."""
    words = np.arange(shape[0] * shape[1]) + FLUSH_WORDS
    mask = np.zeros(words.size, bool)
    mask[pixel_map(*shape)] = (words >= first * PAYLOAD // 2) & (words < (first + count) * PAYLOAD // 2)
    return mask.reshape(shape)


def dark_images(count, shape=(92, 960), seed=0):
    pedestal = np.random.default_rng(99).uniform(4000, 4200, shape)
    return np.rint(pedestal + np.random.default_rng(seed).normal(0, 6, (count, *shape))).astype(np.uint16)


def lit_images(count, shape=(92, 960), seed=1, occupancy=0.1):
    random = np.random.default_rng(seed + 1000)
    hits = (random.random((count, *shape)) < occupancy) * random.integers(60, 900, (count, *shape))
    return (dark_images(count, shape, seed) + hits).astype(np.uint16)


def dark_and_noise(images):
    """Equations 2 to 4 of Madden et al."""
    values = (images & 0x1FFF).astype(np.float64)
    dark = values.mean(axis=0)
    return dark, np.sqrt((values**2).mean(axis=0) - dark**2)


def subtracted(images, darks):
    """`darks` has an image for each gain range."""
    gain = images >> 14
    dark = np.select([gain == 2, gain == 3], darks[1:], darks[0]).astype(np.float64)
    return ((images & 0x1FFF) - np.floor(dark + 0.5)) * np.select([gain == 2, gain == 3], [4, 8], 1)


def thresholded(images, darks, threshold):
    """Equation 6, with the coarse gain ranges always kept."""
    kept = (images >= 0x8000) | ((images & 0x1FFF) >= threshold)
    return np.where(kept, subtracted(images, darks).clip(0, 65535), 0).astype(np.uint16)
