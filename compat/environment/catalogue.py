"""What is known for certain about libraries on the Python Package Index. Names are normalised."""

from __future__ import annotations

import re
import sys

from packaging.version import Version

# Imported under the distribution's own name, with underscores for its hyphens.
_NAMED_ALIKE = """
    accelerate adabelief-pytorch addict albumentations anndata appdirs asteroid asteroid-filterbanks audiomentations
    audioread auraloss av bert-score blobfile boto3 braceexpand cachetools captum catalyst category-encoders chardet
    cityscapesscripts clearml click cloudpickle cmocean colorama colorcet coloredlogs colorlog comet-ml configargparse
    conllu dacite dask datasets decord deprecated diffusers dill dipy docopt dominate e3nn easydict editdistance
    efficientnet-pytorch effortless-config einops emoji entmax evaluate fairscale fastai fastcore fastprogress filelock
    fire flair flask fsspec ftfy future fvcore g2p-en gdown gensim geomloss geoopt geopandas gpustat gpytorch gradio gym
    h5py higher huggingface-hub humanize hyperopt icecream imageio imageio-ffmpeg imagesize imgaug imgviz inflect iopath
    ipdb ipywidgets jieba jinja2 jiwer joblib jsonargparse jsonlines jsonschema julius kornia learn2learn librosa
    lightgbm lightly linformer lmdb loguru logzero lpips lxml madgrad matplotlib medpy mido mir-eval ml-collections
    mlflow mne monai more-itertools moviepy msgpack munch music21 natsort netcdf4 networkx nibabel nilearn ninja nlpaug
    nltk nni num2words numba numexpr numpy nystrom-attention ogb omegaconf onnx onnxruntime open3d openpyxl opt-einsum
    optuna packaging pandas peft performer-pytorch pesq phonemizer piq plotly plyfile portalocker pretrainedmodels
    pretty-midi prettytable psutil ptflops pyarrow pycocotools pydantic pydicom pydub pyglet pyhocon pyloudnorm pynvml
    pyparsing pyproj pyquaternion pyrender pyrootutils pystoi pytest pytorch-forecasting pytorch-metric-learning
    pytorch-msssim pytorch-pretrained-bert pytorch-ranger pytorch-tabnet pytorch-toolbelt pytorch-transformers pytz
    pyworld rasterio rawpy ray reformer-pytorch regex requests resampy rich rootutils rouge rouge-score sacrebleu sacred
    sacremoses safetensors scanpy scipy seaborn segmentation-models-pytorch sentence-transformers sentencepiece seqeval
    setproctitle setuptools shapely simplejson six smplx soundfile spacy speechbrain statsmodels sympy tables tabulate
    tensorboard tensorly termcolor textdistance thop tifffile timm tokenizers toml toolz torch-audiomentations
    torch-complex torch-ema torch-fidelity torch-geometric torch-optimizer torchattacks torchaudio torchcontrib
    torchdata torchdiffeq torchgeometry torchinfo torchio torchlibrosa torchmeta torchnet torchsde torchsummary
    torchtext torchtyping torchvision torchviz tqdm transformers transforms3d trimesh ttach typeguard typer
    typing-extensions ujson unidecode urllib3 vector-quantize-pytorch visdom vit-pytorch wandb webdataset wfdb wget
    wrapt x-transformers xarray xgboost xmltodict yacs zarr
"""
_NAMED_OTHERWISE = """
    Bio=biopython Cython=cython IPython=ipython Levenshtein=levenshtein PIL=pillow SimpleITK=simpleitk absl=absl-py
    attr=attrs box=python-box bs4=beautifulsoup4 cv2=opencv-python-headless dateutil=python-dateutil
    dotenv=python-dotenv faiss=faiss-cpu gin=gin-config git=gitpython hydra=hydra-core hydra_colorlog=hydra-colorlog
    imblearn=imbalanced-learn mcubes=pymcubes mpl_toolkits=matplotlib neptune=neptune-client netCDF4=netcdf4
    nnAudio=nnaudio nrrd=pynrrd nuscenes=nuscenes-devkit open_clip=open-clip-torch openslide=openslide-python ot=pot
    parselmouth=praat-parselmouth pkg_resources=setuptools pl_bolts=lightning-bolts pylab=matplotlib pyro=pyro-ppl
    pywt=pywavelets ruamel=ruamel-yaml skimage=scikit-image sklearn=scikit-learn skvideo=sk-video slugify=python-slugify
    tensorboardX=tensorboardx torchcrf=pytorch-crf torchnlp=pytorch-nlp umap=umap-learn yaml=pyyaml
"""
DISTRIBUTION_OF: dict[str, str] = {
    **{name.replace("-", "_"): name for name in _NAMED_ALIKE.split()},
    **dict(re.findall(r"(\w+)=(\S+)", _NAMED_OTHERWISE)),
}
# Other distributions of the same module. A project that lists one of them needs no other.
ALSO_PROVIDED_BY = {
    "cv2": ("opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless"),
    "faiss": ("faiss-gpu",),
    "neptune": ("neptune",),
    "Levenshtein": ("python-levenshtein",),
    "onnxruntime": ("onnxruntime-gpu",),
    "pl_bolts": ("pytorch-lightning-bolts",),
    "skvideo": ("scikit-video",),
    "soundfile": ("pysoundfile",),
}
# Distributions that would overwrite each other's files, the most complete first.
RIVALS = (
    ("opencv-contrib-python", "opencv-contrib-python-headless", "opencv-python", "opencv-python-headless"),
    ("onnxruntime-gpu", "onnxruntime"),
    ("faiss-gpu", "faiss-cpu"),
    ("soundfile", "pysoundfile"),
    ("pillow", "pillow-simd"),
)
# These do not import on a server without OpenGL. Each has a twin of the same version, whose name ends in -headless.
NEED_OPENGL = ("opencv-python", "opencv-contrib-python")
KNOWN = frozenset({*DISTRIBUTION_OF.values(), *(name for names in ALSO_PROVIDED_BY.values() for name in names)})

# Names that people list in place of the real one. The index refuses the first two, or holds an empty package.
MEANT_BY = {"sklearn": "scikit-learn", "skimage": "scikit-image", "bs4": "beautifulsoup4"}
MEANT_BY |= {"pil": "pillow", "cv2": "opencv-python", "yaml": "pyyaml"}
# Builds that cannot be had for this Python, and the plain one of the same version.
PLAIN_BUILD = {"pillow-simd": "pillow", "faiss": "faiss-cpu", "faiss-gpu": "faiss-cpu"}

# The index itself, its common mirrors, and those that hold only builds for torch or CUDA.
PUBLIC_INDEX = re.compile(
    r"https?://([\w-]+\.)*(pypi\.org|python\.org|pytorch\.org|pyg\.org|nvidia\.com|aliyun\.com|douban\.com|edu\.cn)(/|$)"
)
# The makers' own repositories on GitHub, for which the index's version of the time can stand in.
PUBLISHED_FROM = {
    **{f"huggingface/{name}": name for name in ("accelerate", "datasets", "diffusers", "transformers")},
    **{f"facebookresearch/{name}": name for name in ("fairscale", "fvcore", "iopath")},
    **dict.fromkeys(("rwightman/pytorch-image-models", "huggingface/pytorch-image-models"), "timm"),
    **{f"pytorchlightning/{name}": "lightning-bolts" for name in ("lightning-bolts", "pytorch-lightning-bolts")},
    **{"facebookresearch/hydra": "hydra-core", "omry/omegaconf": "omegaconf", "cocodataset/cocoapi": "pycocotools"},
    **{"kornia/kornia": "kornia", "arogozhnikov/einops": "einops", "project-monai/monai": "monai"},
    "albumentations-team/albumentations": "albumentations",
    "qubvel/segmentation_models.pytorch": "segmentation-models-pytorch",
}

# The modules and the distributions that this package stands in for.
SERVED_MODULES = frozenset({"pytorch_lightning", "lightning", "lightning_fabric", "lightning_lite", "test_tube"})
SERVED = frozenset({"pytorch-lightning", "lightning", "lightning-fabric", "lightning-lite", "test-tube"})

# Backports that would hide or repeat the standard library, installers, and what `pip freeze` lists by mistake.
NEEDLESS = frozenset({
    *("argparse", "asyncio", "configparser", "contextvars", "dataclasses", "enum34", "functools32", "futures"),
    *("importlib", "ipaddress", "logging", "pathlib", "pickle5", "statistics", "typing", "uuid", "python"),
    *("pip", "wheel", "pkg-resources", "mkl-fft", "mkl-random", "mkl-service", "lightning-compat"),
    "tb-nightly",  # it would overwrite tensorboard, which is always there
})  # fmt: skip

# Compiled against one version of torch or CUDA, so only the user can install the right one.
_BUILT_FOR_TORCH = re.compile(
    r"torch-(scatter|sparse|cluster|spline-conv|xla|tensorrt)|pyg-lib|torchcodec|xformers|flash-attn|pytorch3d|apex"
    r"|horovod|deepspeed|detectron2|mmcv-full|tinycudann|minkowskiengine|kaolin|k2|bitsandbytes|functorch"
    r"|(cupy|spconv|dgl|nvidia-dali)(-cu.*)?|(pytorch-)?triton|nvidia-.*-cu\d+"
)
# Their versions follow torch's, and the index has a build for each.
TORCHS_OWN = ("torchvision", "torchaudio")

# What a library, or its patches, need beside it, by a pattern for its name or for a name that the project imports.
NEEDED_BESIDE = {
    r"torchaudio.*": ("soundfile",),
    r"torchtext.*": ("requests", "six", "sentencepiece"),
    r"torchtext\.datasets.*|torchdata.*": ("torchdata", "portalocker>=2.0.0"),
    r"torchmetrics.*\.(detection.*|MAP|MeanAveragePrecision)": ("pycocotools",),
    r"torchmetrics.*\.(fid|kid|inception|FID|KID|IS|\w*Inception\w+)": ("torch-fidelity",),
    # Some libraries, such as Hydra 1.0, import these backports on every Python and declare them only for old ones.
    **{name: (name,) for name in ("importlib-metadata", "importlib-resources")},
    # Today's Hugging Face Hub redirects in a way that older clients cannot follow, and may have no other weights.
    r"(pytorch-)?transformers|pytorch-pretrained-bert": ("huggingface-hub>=0.10.0", "safetensors>=0.3.0"),
}
# The extras without which a library lacks what Lightning uses of it.
NEEDED_EXTRAS = {"jsonargparse": frozenset({"signatures"})}
# A pattern of the same kind, for the projects that may read JPEG files with Pillow.
USES_PILLOW = r"pillow|(PIL|torchvision)(\..*)?"

# The oldest version that works, where an older one installs and imports, and fails only later.
_OLDEST_THAT_WORKS = (
    ((3, 10), "torchdata", "0.7.1", "older versions do not import beside today's torch"),
    ((3, 10), "pyro-ppl", "1.8.4", "older versions refuse torch 2"),
    ((3, 10), "soundfile", "0.12.1", "older versions need a libsndfile on the machine"),
    ((3, 10), "wandb", "0.12.10", "Lightning's logger refuses older versions"),
    ((3, 10), "setuptools", "65.5.0", "older versions fail on this Python"),
    ((3, 10), "joblib", "0.14.1", "older versions fail on this Python"),
    ((3, 10), "cloudpickle", "1.3.0", "older versions fail on this Python"),
    ((3, 11), "joblib", "1.2.0", "older versions cannot pickle this Python's functions"),
    ((3, 11), "cloudpickle", "2.2.0", "older versions cannot pickle this Python's functions"),
    ((3, 11), "dill", "0.3.6", "older versions cannot pickle this Python's functions"),
    ((3, 11), "datasets", "2.7.0", "older versions cannot pickle this Python's functions"),
    ((3, 12), "six", "1.16.0", "older versions fail on this Python"),
    ((3, 12), "urllib3", "1.26.5", "older versions fail on this Python"),
    ((3, 12), "setuptools", "68.0.0", "older versions fail on this Python"),
)
OLDEST_THAT_WORKS = {
    name: (Version(version), why) for python, name, version, why in _OLDEST_THAT_WORKS if sys.version_info >= python
}
# An upper bound that a library lacked: below that version of it, the last version of the other that it works with.
MISSING_BOUNDS = (("hydra-core", Version("1.1.0.dev0"), "omegaconf", Version("2.0.6")),)
# jax refuses a later jaxlib than itself, and the libraries around it use names that it soon drops.
AROUND_JAX = ("chex", "dm-haiku", "flax", "ml-dtypes", "numpyro", "optax", "orbax-checkpoint")


def is_built_for_torch(name: str) -> bool:
    return _BUILT_FOR_TORCH.fullmatch(name) is not None
