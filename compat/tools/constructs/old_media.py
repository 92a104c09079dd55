"""What torchvision, Pillow and torchaudio refuse today, or work out in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.tools.analysis import Project
from compat.tools.analysis.facts.libraries import Libraries, has_first_audio_backend
from compat.tools.analysis.syntax import arguments_of, last_name, literal, receiver_of, text_of, words_in
from compat.tools.editing.job import Job
from compat.tools.emit.library_rules import (
    ACCEPT,
    Change,
    adding,
    calls_of,
    changed,
    heirs_of,
    lacks,
    members_named,
    naming,
    refused,
    renaming,
)
from compat.tools.emit.tailoring import tailored

_TRANSFORMS = "torchvision.transforms"
_GRID = {"range": "value_range", "filename": "fp"}
_WARP = {"resample": "interpolation", "fillcolor": "fill"}
_CROP = {"i": "top", "j": "left", "h": "height", "w": "width"}
_RENAMED = {
    **dict.fromkeys(("make_grid", "save_image"), _GRID),
    **dict.fromkeys(("RandomRotation", "RandomAffine", "rotate", "affine"), _WARP),
    **dict.fromkeys(("crop", "resized_crop"), _CROP),
    "FrozenBatchNorm2d": {"n": "num_features"},
}
_GRID_OPTIONS = ("nrow", "padding", "normalize", "value_range", "scale_each", "pad_value", "format")
_DETECTORS = tuple(f"{name}_resnet50_fpn" for name in ("fasterrcnn", "maskrcnn", "keypointrcnn", "retinanet"))
_SINC = {"sinc_interpolation": "sinc_interp_hann", "kaiser_window": "sinc_interp_kaiser"}
_AUDIO_ARGUMENTS = {
    "load": ("filepath", "frame_offset", "num_frames", "normalize", "channels_first"),
    "save": ("filepath", "src", "sample_rate", "channels_first"),
}
_BLURS = {"GaussianBlur": "BlurInFloats", "gaussian_blur": "blur_in_floats"}
_BUILDERS = ("_resnet", "_vgg", "_densenet", "_shufflenetv2", "_mobilenet_v3")


def _arguments(project: Project, _: Libraries) -> Iterator[Change]:
    for call in calls_of(project, "torchvision", *_RENAMED):
        name = project.dotted(call.func).rpartition(".")[2]
        given, table = arguments_of(call), _RENAMED[name]
        names = {value: table[key] * (literal(value) is not None) for key, value in given.items() if key in table}
        if name == "save_image" and call.args[2:] and not text_of(call.args[2]):
            names |= dict(zip(call.args[2:], _GRID_OPTIONS, strict=False))
        if names:
            remedy = ", ".join(f"`{each}`" for each in names.values() if each) or "no such argument"
            yield Change(call, name, f"Today's `{name}` has other names for its arguments", remedy, naming(call, names))
    for call in calls_of(project, "torchvision.models", *_BUILDERS):
        if (call.args and text_of(call.args[0]) and len(text_of(call.args[0]) or "") > 1) or "arch" in arguments_of(
            call
        ):
            message = f"Today's `{last_name(call)}` takes no name, and `weights` in the place of `pretrained`"
            yield Change(call, "arch", message, "the model's class, and `load_state_dict` for its weights")
    for call in calls_of(project, "torchvision.models", "inception_v3", "googlenet"):
        given = arguments_of(call, ("pretrained",))
        if literal(given.get("aux_logits")) is False and literal(given.get("pretrained"), False) is not False:
            message = "Today's builder refuses `aux_logits=False` together with pretrained weights"
            yield Change(call, "aux_logits", message, "`model.aux_logits = False` afterwards, and None for its heads")
    for cls in heirs_of(project, "torchvision.datasets.", "Folder"):
        if found := members_named(cls, "_find_classes"):
            message = "Today's datasets have renamed `_find_classes`, so an override of it is never called"
            yield Change(found[0], "_find_classes", message, "`find_classes`", renaming("find_classes", found), True)


def _text_sizes(project: Project, _: Libraries) -> Iterator[Change]:
    for call in project.calls("getsize", "textsize"):
        owner, name = receiver_of(call), last_name(call)
        makers = {word for each in project.values_of(owner) for word in words_in(each)}
        is_pillows = name == "textsize" or "ImageFont" in makers or "font" in last_name(owner).lower()
        if is_pillows and owner is not call.func and not project.dotted(owner) and call.args:
            remedy = "`getbbox(text)[2:]` of a font, or `textbbox((0, 0), text)[2:]` of a drawing"
            yield Change(call, name, f"Today's Pillow has no `{name}`", remedy, partial(_measure_by_box, call))


def _measure_by_box(call: ast.Call, job: Job) -> None:
    assert isinstance(call.func, ast.Attribute)
    job.edit.rename("getbbox" if call.func.attr == "getsize" else "textbbox", call.func)
    if call.func.attr == "textsize":
        job.edit.arguments(call, {call.args[0]: ["(0, 0)", job.edit.code(call.args[0])]})
    job.edit.wrap(call, "", "[2:]")


def _transforms(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _TRANSFORMS, "Resize", "RandomResizedCrop", "resize", "resized_crop"):
        if lacks(call, "antialias") and _may_get_tensors(project, call) and not old.vision.antialiases_tensors:
            message = "Today's torchvision antialiases a tensor that it resizes, and the old torchvision did not"
            fix = adding(call, "antialias=None")  # which leaves Pillow's images as they were
            yield Change(call, "antialias", message, "`antialias=None`", fix, silent=True, is_quirk=True)
    for call in calls_of(project, _TRANSFORMS, "RandomPerspective", "perspective"):
        if lacks(call, "interpolation", 2 + last_name(call).islower()) and old.vision.perspective_is_bicubic:
            message = "Today's perspective warp is bilinear, and the old one was bicubic"
            yield Change(call, "perspective", message, "`interpolation=3`", adding(call, "interpolation=3"), True, True)
    for call in calls_of(project, _TRANSFORMS, *_BLURS):
        if old.vision.blur_goes_through_floats:
            message = "Today's blur rounds the pixels of a Pillow image, and the old one rounded them down"
            yield Change(call, "blur", message, "a blur after `ToTensor`", partial(_blur_in_floats, call), True, True)
    for call in calls_of(project, _TRANSFORMS, "RandomAffine", "affine"):
        if old.vision.affine_is_off_centre:
            yield Change(call, "affine", "Today's affine warp turns an image about a point that is half a pixel away")
    for call in calls_of(project, _TRANSFORMS, "ToPILImage", "to_pil_image"):
        is_array = any("numpy" in project.dotted(each) or last_name(each) == "numpy" for each in _makers(project, call))
        if is_array and old.vision.float_arrays_keep_their_scale:
            yield Change(call, "to_pil_image", "If this is an array of floats, today's torchvision scales it to bytes")


def _blur_in_floats(call: ast.Call, job: Job) -> None:
    name = _BLURS[job.project.dotted(call.func).rpartition(".")[2]]
    job.edit.replace(call.func, job.edit.helper(name, tailored("old_vision"), call))


def _makers(project: Project, call: ast.Call) -> list[ast.expr]:
    return [each.func for given in call.args[:1] for each in project.values_of(given) if isinstance(each, ast.Call)]


def _may_get_tensors(project: Project, call: ast.Call) -> bool:
    """A `ToTensor` shows that what comes before it works on Pillow's images."""
    steps = getattr(project.parent(call), "elts", None) or []
    names = [last_name(each) for each in steps]
    if "ToTensor" in names or "ToPILImage" in names:
        earlier = [name for name in names[: steps.index(call)] if name in ("ToTensor", "ToPILImage")]
        return earlier[-1:] == ["ToTensor"]
    function = project.function_of(call)
    words = words_in(function or project.statement_of(call))
    return not (words & {"ToTensor", "to_tensor", "Image"})


def _detectors(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, "torchvision.models.detection", *_DETECTORS, "FasterRCNN", "MaskRCNN", "RetinaNet"):
        if old.vision.box_losses_are_plain:
            message = "Today's detectors have other losses for their boxes, so they train to other weights"
            yield Change(call, "detector", message, ACCEPT, silent=True)
        elif old.vision.convolutions_are_bare:
            yield Change(call, "detector", "Today's detectors freeze other layers of a backbone that is not pretrained")


def _pillow(project: Project, old: Libraries) -> Iterator[Change]:
    for call in project.calls("resize"):
        makers = {word for each in project.values_of(receiver_of(call)) for word in words_in(each)}
        if "Image" in makers and lacks(call, "resample", 1) and old.pillow.resizes_by_nearest:
            message = "Today's Pillow resizes bicubically, and the old Pillow took the nearest pixel"
            yield Change(call, "resample", message, "`resample=0`", adding(call, "resample=0"), True, True)


def _audio(project: Project, old: Libraries) -> Iterator[Change]:
    for call in project.calls_from("torchaudio."):
        name, given = project.dotted(call.func).rpartition(".")[2], arguments_of(call)
        if (method := given.get("resampling_method")) and (new := _SINC.get(text_of(method) or "")):
            message = "Today's torchaudio has another name for this method"
            yield Change(method, "resampling_method", message, f'"{new}"', partial(_respell, method, new), silent=True)
        elif name == "Spectrogram" and literal(given.get("power")) is None and old.audio.spectra_are_pairs:
            if literal(given.get("return_complex")) is not True:
                message = "Today's Spectrogram gives complex numbers, and the old one gave pairs of real numbers"
                yield Change(
                    call, "Spectrogram", message, "`return_complex=True`, and `torch.view_as_real` of its result"
                )
        elif name == "MelScale" and lacks(call, "n_stft", 4) and old.audio.mel_scale_waits_for_input:
            yield Change(call, "MelScale", "Today's MelScale expects 201 frequencies", "`n_stft=n_fft // 2 + 1`")
        elif name in ("GriffinLim", "InverseMelScale") and old.audio.inverts_mels_by_descent:
            yield Change(call, "inversion", f"Today's {name} takes other steps, so it may give another signal")
        elif name in ("AmplitudeToDB", "MFCC") and old.audio.decibels_share_a_peak:
            yield Change(call, "top_db", "Today's `top_db` counts from the peak of each sample, not of the whole batch")


def _audio_files(project: Project, _: Libraries) -> Iterator[Change]:
    """Today's `load` and `save` need torchcodec, and ignore the types of samples that they are asked for."""
    for number, call in enumerate(project.calls_where(lambda each: each in ("torchaudio.load", "torchaudio.save"))):
        name, is_first = project.dotted(call.func).rpartition(".")[2], has_first_audio_backend(project)
        taken = _AUDIO_ARGUMENTS[name]
        fits = {each.arg for each in call.keywords} <= {*taken, "bits_per_sample"} and len(call.args) <= len(taken)
        fits &= not is_first or len(call.args) <= (1 if name == "load" else 3)
        message = f"Today's `torchaudio.{name}` takes other arguments, and gives or writes other types of samples"
        fix = partial(_through_soundfile, call, name, is_first, tells=not number) if fits else None
        yield Change(call, name, message, f"`soundfile.{'read' if name == 'load' else 'write'}`", fix, silent=True)


def _through_soundfile(call: ast.Call, name: str, is_first: bool, job: Job, *, tells: bool) -> None:
    job.edit.replace(call.func, job.edit.helper(f"{name}_audio", tailored("old_audio"), call))
    if name == "save" and is_first and lacks(call, "bits_per_sample"):
        job.edit.arguments(call, {}, ["bits_per_sample=16"])
    if tells:
        job.note("Audio files now go through the package soundfile. It decodes MP3 to slightly other samples.", call)


def _video_clips(project: Project, _: Libraries) -> Iterator[Change]:
    for call in calls_of(project, "torchvision.datasets", "VideoClips", "UCF101", "HMDB51", "Kinetics"):
        message = f"Today's {last_name(call)} needs the package torchcodec, whose decoder may give other frames"
        yield Change(call, "VideoClips", message)


def _respell(node: ast.expr, text: str, job: Job) -> None:
    job.edit.replace(node, f'"{text}"')


refused(_arguments, _text_sizes)
changed(_transforms, _detectors, _pillow, _audio, _audio_files, _video_clips)
