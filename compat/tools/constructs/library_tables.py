"""The names that Python, torch and their libraries have removed, and what takes the place of each.

A successor is a dotted name, `=` and an expression, or a file of `helpers`, `:` and a name in it.
`tests/check/test_tables.py` requires an entry for each name that a drift patch adds.
"""

from __future__ import annotations

from compat.diagnostics import codes
from compat.releases.timeline import words
from compat.tools.registry import REMEDIES


def _in(module: str, **successors: str) -> dict[str, str]:
    return {f"{module}.{name}": new for name, new in successors.items()}


_ABSTRACT = """Awaitable Coroutine AsyncIterable AsyncIterator AsyncGenerator Hashable Iterable Iterator Generator
    Reversible Sized Container Callable Collection Set MutableSet Mapping MutableMapping MappingView KeysView ItemsView
    ValuesView Sequence MutableSequence"""
_TRANSFORMS, _MODELS = "torchvision.transforms", "torchvision.models"

SUCCESSORS = {
    **{f"collections.{name}": f"collections.abc.{name}" for name in words(_ABSTRACT)},
    **_in("inspect", getargspec="old_torch:getargspec", ArgSpec="old_torch:ArgSpec"),
    **_in("base64", encodestring="base64.encodebytes", decodestring="base64.decodebytes"),
    "fractions.gcd": "math.gcd",
    "time.clock": "time.process_time",
    "yaml.YAMLLoadWarning": "=RuntimeWarning",  # its base
    **_in("PIL.Image", ANTIALIAS="PIL.Image.LANCZOS", LINEAR="PIL.Image.BILINEAR", CUBIC="PIL.Image.BICUBIC"),
    **_in("PIL.Image", NORMAL="=0", SEQUENCE="=1", CONTAINER="=2", PILLOW_VERSION="PIL.__version__"),
    "PIL.PILLOW_VERSION": "PIL.__version__",
    "PIL.ImageMath.eval": "PIL.ImageMath.unsafe_eval",
    **{f"torch.{name}": f"old_torch:{name}_as_pairs" for name in words("ifft rfft irfft eig")},
    **{f"torch.{name}": f"torch.linalg.{name}" for name in words("cholesky qr matrix_rank")},
    **_in("torch", symeig="old_torch:symeig", solve="old_torch:solve_system"),
    "torch.set_deterministic": "torch.use_deterministic_algorithms",
    "torch.is_deterministic": "torch.are_deterministic_algorithms_enabled",
    **_in("torch._six", PY2="=False", PY3="=True", PY37="=True", FileNotFoundError="=FileNotFoundError"),
    **_in("torch._six", inf="math.inf", nan="math.nan", StringIO="io.StringIO"),
    "torch.tensor.Tensor": "torch.Tensor",
    "torch.autocast_mode.autocast": "torch.autocast",
    "torch._overrides": "torch.overrides",
    "torch._C.set_grad_enabled": "torch.set_grad_enabled",
    "torch._utils._accumulate": "itertools.accumulate",
    "torch.autograd.gradcheck.zero_gradients": "old_torch:zero_gradients",
    "torch.functional.inf": "math.inf",
    "torch.hub._download_url_to_file": "torch.hub.download_url_to_file",
    "torch.nn._VF": "torch._VF",
    "torch.nn.functional._infer_size": "torch.broadcast_shapes",
    "torch.nn.modules.linear._LinearWithBias": "torch.nn.Linear",
    "torch.nn.modules.module.ModuleAttributeError": "=AttributeError",
    "torch.optim.lr_scheduler.SAVE_STATE_WARNING": '="Save and load an optimizer together with its scheduler."',
    "torch.optim.optimizer._params_t": "torch.optim.optimizer.ParamsT",
    "torch.optim.sgd.required": "torch.optim.optimizer.required",
    **_in("torch.testing", rand_like="torch.rand_like", randn_like="torch.randn_like"),
    **_in(f"{_TRANSFORMS}.functional", scale=f"{_TRANSFORMS}.functional.resize"),
    f"{_TRANSFORMS}.functional_tensor.rgb_to_grayscale": f"{_TRANSFORMS}.functional.rgb_to_grayscale",
    f"{_MODELS}.detection.SSD": f"{_MODELS}.detection.ssd.SSD",
    "torchvision.ops.misc._output_size": "old_vision:output_size",
    **{f"torchaudio.datasets.utils.{name}": f"old_audio:{name}" for name in ("download_url", "extract_archive")},
    "torchaudio.sox_effects.apply_effects_tensor": "old_audio:apply_sox_effects",
    **_in("torchvision.io", read_video="old_video:read_video_frames"),
    **_in("torchvision.io", read_video_timestamps="old_video:read_video_timestamps"),
    "torchaudio.info": "old_audio:audio_info",
    "torchaudio.functional.create_fb_matrix": "torchaudio.functional.melscale_fbanks",
    "torchaudio.compliance.kaldi.resample_waveform": "torchaudio.functional.resample",
}
_SIX = r"torch\.(?:_six|nn\.modules\.utils|optim\.optimizer|utils\.data\.(?:dataloader|_utils\.\w+))"
# The same for whole families of names. An empty successor is none.
FAMILIES = {
    rf"{_SIX}\.string_classes": "=(str, bytes)",
    rf"{_SIX}\.int_classes": "=int",
    rf"{_SIX}\.container_abcs": "collections.abc",
    r"torch\._six\.(queue|builtins)\.(\w+)": r"\1.\2",
    r"torch\.autograd\.profiler\.format_(time|memory)": r"torch.autograd.profiler_util._format_\1",
    r"torch\.utils\.data\.(dataset|dataloader|sampler|distributed)\.T_co": "torch.utils.data.dataset._T_co",
    r"PIL\.ImageFont\.LAYOUT_(BASIC|RAQM)": r"PIL.ImageFont.Layout.\1",
    rf"{_TRANSFORMS}(\.transforms)?\.Scale": f"{_TRANSFORMS}.Resize",
    rf"{_TRANSFORMS}(\.transforms)?\.RandomSizedCrop": f"{_TRANSFORMS}.RandomResizedCrop",
    rf"{_TRANSFORMS}\.\w+\._(get_image_size|get_image_num_channels)": rf"{_TRANSFORMS}.functional.\1",
    rf"{_TRANSFORMS}\.(functional_tensor|functional_pil)\.(?!resize|_)(\w+)": rf"{_TRANSFORMS}._\1.\2",
    rf"{_MODELS}\.[\w.]+\.load_state_dict_from_url": "torch.hub.load_state_dict_from_url",
    rf"{_MODELS}\.(resnet|vgg|densenet|squeezenet|mobilenetv[23])\.model_urls": "old_vision:first_weights_urls",
    rf"{_MODELS}\.[\w.]+\.(model_urls|quant_model_urls|backbone_urls|_MODELS?_URLS|misc_nn_ops)": "",
    rf"{_MODELS}\.[\w.]+\.ConvBN(ReLU|Activation)": "old_vision:ConvBNReLU",
    rf"{_MODELS}\.[\w.]+\.ConvNormActivation": "torchvision.ops.Conv2dNormActivation",
    rf"{_MODELS}\.mobilenet\.(InvertedResidual|_make_divisible)": rf"{_MODELS}.mobilenetv2.\1",
    rf"{_MODELS}\.detection\.(?!backbone_utils)\w+\.(resnet_fpn_backbone|mobilenet_backbone)": (
        rf"{_MODELS}.detection.backbone_utils.\1"
    ),
    r"torchvision\.ops(\.misc|\.new_empty_tensor)?\._new_empty_tensor": "old_vision:new_empty_tensor",
    r"torchvision\.ops\.misc\.(Conv2d|ConvTranspose2d|BatchNorm2d)": r"torch.nn.\1",
    r"torchvision\.datasets\.(mnist|voc)\.download_url": "torchvision.datasets.utils.download_url",
    r"torchvision\.datasets\.voc\.check_integrity": "torchvision.datasets.utils.check_integrity",
    r"torchvision\.datasets\.(hmdb51|kinetics|ucf101)\.list_dir": "torchvision.datasets.utils.list_dir",
    r"torch(vision|audio)\.datasets\.[\w.]*(makedir_exist_ok|bg_iterator|Kinetics400)": "",
    r"torchvision\.(io|datasets\.video_utils)\.(read_video|read_video_timestamps|write_video)": "",
}
# Calls that no longer have anything to do.
IDLE = frozenset(f"torchaudio.{name}" for name in words("set_audio_backend initialize_sox shutdown_sox"))
_LOST = {
    "PIL.Image": "isImageType",
    "torch": "_six autocast_mode lstsq gels",
    "torch.cuda.amp.grad_scaler": "_MultiDeviceReplicator _refresh_per_optimizer_state",
    "torch.nn.functional": "_pad_circular _scaled_dot_product_attention",
    "torchaudio": "AudioMetaData backend get_audio_backend list_audio_backends load_wav sox_effects",
    "torchaudio.datasets": "librispeech.load_librispeech_item speechcommands.load_speechcommands_item",
    "torchaudio.datasets.utils": "unicode_csv_reader walk_files",
    "torchaudio.functional": "angle complex_norm istft magphase",
    "torchaudio.transforms": "ComplexNorm",
    "torchaudio.utils": "sox_utils",
    "torchvision": "io.video ops.new_empty_tensor ops.misc._NewEmptyTensorOp",
    "torchvision.datasets": "utils.gen_bar_updater voc.download_extract",
    _MODELS: "utils segmentation.segmentation detection._utils.smooth_l1_loss",
    f"{_MODELS}.mobilenetv3": "SqueezeExcitation _mobilenet_v3_model",
    _TRANSFORMS: "functional_pil functional_tensor _pil_constants transforms._pil_interpolation_to_str",
    f"{_TRANSFORMS}.functional": "_is_tensor_image _parse_fill",
}
WITHOUT_SUCCESSOR = IDLE | {f"{module}.{name}" for module, names in _LOST.items() for name in words(names)}
PACKAGES = frozenset(name.partition(".")[0] for name in (*SUCCESSORS, *WITHOUT_SUCCESSOR))

_ADVICE = {
    "video Kinetics400": "torchcodec's `VideoDecoder`, or PyAV",
    "urls URLS": "the `url` of the weights, as in `ResNet50_Weights.IMAGENET1K_V1.url`",
    "sox": "the program `sox`, or the filters of `torchaudio.functional`",
    "torchaudio.info AudioMetaData load_wav backend": "`soundfile.info` and `soundfile.read`",
    "angle complex_norm magphase ComplexNorm": "`abs()` and `angle()` of a complex tensor",
    "istft": "`torch.istft`",
    "makedir_exist_ok": "`os.makedirs(path, exist_ok=True)`",
    "gels": "`torch.linalg.lstsq`, which takes the matrix first",
}


def advice_for(dotted: str) -> str:
    """For a name that the guide's table lacks."""
    found = (advice for key, advice in _ADVICE.items() if any(word in dotted for word in words(key)))
    return next(found, "a copy of it from the source of the library's old version")


_TRANSFORM = "`fftn`, `ifftn`, `rfftn` or `irfftn` of `torch.fft`, with `view_as_real` and `view_as_complex`"
REMEDIES[codes.LIBRARY_NAME] |= {
    "torch.fft torch.ifft torch.rfft torch.irfft": _TRANSFORM,
    "torch.symeig": '`torch.linalg.eigh(a, UPLO="U")`',
    "torch.eig": "`torch.linalg.eig`, whose results are complex",
    "torch.solve torch.lstsq": "the function of `torch.linalg`, which takes the matrix first",
    "torch._six": "`collections.abc`, `math.inf`, `str` and `int`",
    "inspect.getargspec inspect.ArgSpec": "`inspect.getfullargspec`",
    "yaml.YAMLLoadWarning": "nothing: there is no such warning to silence",
    **{
        name: f"`{SUCCESSORS[name].removeprefix('PIL.')}`"
        for name in words(
            """torch.cholesky torch.qr torch.matrix_rank torch.set_deterministic torch._utils._accumulate fractions.gcd
            time.clock base64.encodestring base64.decodestring PIL.Image.ANTIALIAS PIL.Image.LINEAR PIL.Image.CUBIC"""
        )
    },
}
