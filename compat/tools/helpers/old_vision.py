"""What torchvision and Pillow have removed."""

from typing import Any

import torch
import torchvision


class ConvBNReLU(torchvision.ops.Conv2dNormActivation):  # type: ignore[misc]
    """MobileNet's old block, with its old arguments."""

    def __init__(
        self,
        in_planes: int,
        out_planes: int,
        kernel_size: int = 3,
        stride: int = 1,
        groups: int = 1,
        norm_layer: Any = None,
        activation_layer: Any = None,
        dilation: int = 1,
    ) -> None:
        norm, activation = norm_layer or torch.nn.BatchNorm2d, activation_layer or torch.nn.ReLU6
        super().__init__(in_planes, out_planes, kernel_size, stride, None, groups, norm, activation, dilation)


def new_empty_tensor(x: torch.Tensor, shape: Any) -> torch.Tensor:
    return x.new_empty(shape)


def output_size(dim: int, input: torch.Tensor, size: Any, scale_factor: Any) -> Any:
    return [int(length * scale_factor) for length in input.shape[2:][:dim]] if size is None else size


def first_weights_urls(module: Any) -> dict[str, str]:
    """For each model of a module of `torchvision.models`, the address of what `pretrained=True` loads."""
    names = [name for name in torchvision.models.list_models() if name in module.__all__]
    weights = {name: torchvision.models.get_model_weights(name) for name in names}
    return {name: each.IMAGENET1K_V1.url for name, each in weights.items() if hasattr(each, "IMAGENET1K_V1")}


def blur_in_floats(img: Any, *args: Any, **kwargs: Any) -> Any:
    """`gaussian_blur` before torchvision 0.13, which rounded the pixels of a Pillow image down."""
    functional = torchvision.transforms.functional
    if isinstance(img, torch.Tensor):
        return functional.gaussian_blur(img, *args, **kwargs)
    return functional.to_pil_image(functional.gaussian_blur(functional.to_tensor(img), *args, **kwargs))


class BlurInFloats(torchvision.transforms.GaussianBlur):  # type: ignore[misc]
    """`GaussianBlur` before torchvision 0.13."""

    def forward(self, img: Any) -> Any:
        sigma = self.get_params(*self.sigma)
        return blur_in_floats(img, self.kernel_size, [sigma, sigma])
