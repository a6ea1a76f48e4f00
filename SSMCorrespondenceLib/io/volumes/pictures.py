"""Colour, transparency and non-zero backgrounds in PNG and TIFF pictures."""

import numpy as np

from ...shapes import Array


def merge_channels(channels: Array) -> Array:
    """(I, J, K, 1) a value per pixel: its grey, or its colour as 0xRRGGBB; 0 if transparent."""
    has_alpha = channels.shape[3] in (2, 4)
    colour = channels[..., :-1] if has_alpha else channels
    values = colour[..., :1]
    if (colour != values).any():
        values = colour.astype(np.int64) @ 256 ** np.arange(colour.shape[3])[::-1, None]
    if has_alpha and not (opaque := channels[..., -1:] > channels[..., -1].max() // 2).all():
        values = np.where(opaque, np.maximum(values, 1), 0)
    return values


def background_value(pixels: Array) -> float:
    """The background of a 2D picture: the value on nine tenths of its border, or else 0."""
    border = np.concatenate([pixels[[0, -1]].ravel(), pixels[:, [0, -1]].ravel()])
    values, counts = np.unique(border, return_counts=True)
    return float(np.nan_to_num(values[counts.argmax()])) if counts.max() >= 0.9 * len(border) else 0
