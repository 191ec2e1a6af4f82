"""How sharp each pixel is, and a first guess at the subject."""

import cv2
import numpy as np

from cbirlab._support.checks import CbirlabError, require_choice
from cbirlab.segment.filters import gabor_amplitude, gaussian_blur, stretch, usual_range
from cbirlab.segment.parts import clean
from cbirlab.segment.prepare import as_plane, quantised

FOCUS_METHODS = ("gabor", "reblur")
_FRAME = 6  # Scanned photographs have a sharp frame, which is no subject.
_LEAST_SPREAD = 0.001
_LEVELS = 256


def focus_map(
    grey: np.ndarray,
    method: str = "gabor",
    wavelengths: tuple[float, ...] = (2.5, 3.5),
    sigma: float = 1.0,
) -> np.ndarray:
    """Sharpness from 0 to 1 at each pixel of a grey (H, W) plane; all 0 if it is even.

    "reblur" measures what a further blur of width `sigma` removes, which is little where the
    image is blurred already. "gabor" takes the strongest of a bank of fine Gabor filters.
    """
    require_choice("focus method", method, FOCUS_METHODS)
    grey = as_plane(grey, "grey image")
    if method == "reblur":
        detail = np.abs(grey - gaussian_blur(grey, sigma))
    elif len(wavelengths) and all(2 <= wavelength <= 14 for wavelength in wavelengths):
        detail = gabor_amplitude(grey, wavelengths)
    else:
        raise CbirlabError(f"Give one or more wavelengths of 2 to 14 pixels, not {wavelengths}.")

    if min(detail.shape) > 2 * _FRAME:
        within = detail[_FRAME:-_FRAME, _FRAME:-_FRAME]
        detail = cv2.copyMakeBorder(within, _FRAME, _FRAME, _FRAME, _FRAME, cv2.BORDER_REPLICATE)
    # Without the root, a few strong edges would outshine the faint texture inside the subject.
    focus = gaussian_blur(np.sqrt(detail, out=detail), 2.0)
    low, high = usual_range(focus)
    if high - low < _LEAST_SPREAD:
        return np.zeros_like(focus)
    stretch(focus, low, high)
    return focus


def start_mask(focus: np.ndarray) -> np.ndarray:
    """The pixels above Otsu's threshold of a focus map, without specks or holes."""
    focus = as_plane(focus, "focus map")
    levels = quantised(focus, _LEVELS)
    threshold, above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    # An even map has no threshold, and OpenCV then answers 0.
    if threshold == 0 and levels.min() > 0:
        return np.zeros(focus.shape, bool)
    return clean(above.view(bool))
