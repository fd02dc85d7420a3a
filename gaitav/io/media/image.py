"""Photos, through Pillow, and HEIC through libheif."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from jaxtyping import UInt8
from PIL import Image, ImageOps, UnidentifiedImageError

from gaitav.errors import GaitavError
from gaitav.io.limits import MAX_PIXELS, FilePath, check_pixels, first_line, local_file
from gaitav.io.media.truncation import ends_inside_box

__all__ = ["NotAnImageError", "is_heif", "is_image", "read_image"]

# A closed list, because Pillow hands some other formats, such as EPS, to outside programs.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP", "GIF", "AVIF")
_HEIF_BRANDS = {b"mif1", b"mif2", b"msf1", b"heic", b"heix", b"hevc", b"hevx"}


class NotAnImageError(GaitavError):
    """The file does not begin like a photo."""


def is_heif(path: FilePath) -> bool:
    """Whether it is a HEIC or AVIF photo. They share MP4's container, and FFmpeg takes one tile for a video."""
    with _image_faults(path), local_file(path).open("rb") as file:
        head = file.read(256)
    brands = {head[start : start + 4] for start in range(8, min(int.from_bytes(head[:4]), len(head)), 4)}
    return head[4:8] == b"ftyp" and bool(brands & _HEIF_BRANDS)


def is_image(path: FilePath) -> bool:
    """Whether the file begins like a photo that `read_image` knows, whatever its name."""
    with _image_faults(path):
        try:
            Image.open(local_file(path), formats=_FORMATS).close()
        except UnidentifiedImageError:
            return is_heif(path)
    return True


def read_image(path: FilePath) -> UInt8[np.ndarray, "height width 3"]:
    """A photo as 8-bit RGB, the way a viewer shows it: turned by its EXIF tag, transparency over white."""
    with _image_faults(path), _open(path) as image:
        check_pixels(path, *image.size)
        # libheif would paint lost tiles green.
        if image.format == "HEIF" and ends_inside_box(local_file(path)):
            raise EOFError("the file ends before its header says")
        ImageOps.exif_transpose(image, in_place=True)
        return np.array(_to_rgb(image))


def _open(path: FilePath) -> Image.Image:
    """Reads the header alone."""
    try:
        return Image.open(local_file(path), formats=_FORMATS)
    except UnidentifiedImageError:
        if not is_heif(path):
            raise
    from pillow_heif import HeifImageFile  # other photos are spared the import

    return HeifImageFile(local_file(path))


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips deep grey at 255.
        white = 1 if image.mode == "F" else 65535
        levels = np.nan_to_num(np.asarray(image, np.float32)) * (255 / white)
        image = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


@contextmanager
def _image_faults(path: FilePath) -> Iterator[None]:
    try:
        yield
    except GaitavError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise GaitavError(
            f"{path}: the image is past the limit of {MAX_PIXELS / 1e6:g} megapixels"
        ) from error
    except UnidentifiedImageError as error:
        raise NotAnImageError(
            f"{path}: corrupt, or not an image in {', '.join(_FORMATS)} or HEIC format"
        ) from error
    except PermissionError as error:
        raise GaitavError(f"{path}: permission denied") from error
    except Exception as error:  # Decoders raise many kinds.
        raise GaitavError(f"{path}: the image is corrupt or truncated ({first_line(error)})") from error
