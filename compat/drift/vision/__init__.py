"""What changed in torchvision, and in Pillow beneath it."""

_TORCHVISION = ("torchvision",)

# Where two patches change one function, the later one sees a call first.
PATCHES: dict[str, tuple[str, ...]] = {
    "transform_geometry": _TORCHVISION,
    "transform_colours": _TORCHVISION,
    "transform_arguments": _TORCHVISION,
    "transform_draws": _TORCHVISION,
    "transform_names": _TORCHVISION,
    "model_urls": _TORCHVISION,
    "model_names": _TORCHVISION,
    "model_weights": _TORCHVISION,
    "detection_layers": _TORCHVISION,
    "detection_steps": _TORCHVISION,
    "suppression": _TORCHVISION,
    "image_grids": _TORCHVISION,
    "dataset_folders": _TORCHVISION,
    "datasets": _TORCHVISION,
    "video": _TORCHVISION,
    "pillow_resizing": ("PIL.Image", "PIL.ImageOps"),
    "pillow_pixels": ("PIL.Image", "PIL.ImageFilter", "PIL.PngImagePlugin"),
    "pillow_jpeg": ("PIL.Image", "PIL.JpegImagePlugin"),
    "pillow_names": ("PIL.Image", "PIL.ImageMath"),
    "pillow_drawing": ("PIL.Image", "PIL.ImageDraw", "PIL.ImageFont"),
}
