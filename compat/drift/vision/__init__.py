"""What changed in torchvision, and in Pillow beneath it."""

# Where two patches change one function, the later one sees a call first.
_OF_TORCHVISION = """
    transform_geometry transform_colours transform_arguments transform_draws transform_names
    model_urls model_names model_weights detection_layers detection_steps suppression
    image_grids dataset_folders datasets video
"""
PATCHES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_OF_TORCHVISION.split(), ("torchvision",)),
    "pillow_resizing": ("PIL.Image", "PIL.ImageOps"),
    "pillow_pixels": ("PIL.Image", "PIL.ImageFilter", "PIL.PngImagePlugin"),
    "pillow_jpeg": ("PIL.Image", "PIL.JpegImagePlugin"),
    "pillow_names": ("PIL.Image", "PIL.ImageMath"),
    "pillow_drawing": ("PIL.Image", "PIL.ImageDraw", "PIL.ImageFont"),
}
