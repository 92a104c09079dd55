"""Examples for test_drift_rules.py. Each starts with its patch, and perhaps a release and a requirement."""

REWRITTEN = [
    """
    transform_colours
    from torchvision import transforms
    torch.manual_seed(0)
    image = transforms.functional.to_pil_image(torch.arange(75, dtype=torch.uint8).view(3, 5, 5) ** 2)
    blurred = transforms.GaussianBlur(3)(image), transforms.functional.gaussian_blur(image, 3)
    result = [each.tobytes() for each in blurred]
    """,
    """
    python_names
    import collections, fractions, inspect
    from base64 import encodestring
    result = isinstance({}, collections.Mapping), fractions.gcd(4, 6), encodestring(b"a")
    result += inspect.getargspec(lambda a, **b: 0).keywords, inspect.getargspec(lambda a: 0).args
    """,
    """
    numpy_names
    a = np.array([[3, 1], [2, 0]], dtype=np.int)
    result = np.in1d(a, [1]).tolist(), np.asscalar(np.product(a[0])), np.msort(a).tolist(), np.NINF, np.alen(a)
    result += np.asfarray(a).dtype, np.math.factorial(3), np.sctypes["float"]
    """,
    """
    yaml_loader
    import yaml
    result = yaml.load("a: !!python/tuple [1]")
    """,
    """
    random_arguments
    import random
    random.seed(np.random.RandomState(0).get_state()[1][1])
    result = random.sample({"a": 1, "b": 2}.keys(), 1), random.randint(0, 1e3)
    """,
    """
    enum_format
    import enum
    class Stage(str, enum.Enum):
        FIT = "fit"
    result = f"{Stage.FIT}/loss"
    """,
    """
    dataclass_defaults
    from dataclasses import dataclass
    @dataclass
    class Inner:
        size: int = 1
    @dataclass
    class Outer:
        plain: Inner = Inner()
        wide: Inner = Inner(2)
    result = Outer().plain.size, Outer().wide.size
    """,
    """
    torch_names
    from torch._six import container_abcs, string_classes
    class Few(torch.utils.data.Sampler):
        def __init__(self, rows):
            super().__init__(rows)
    batches = iter(torch.utils.data.DataLoader([1, 2]))
    result = isinstance("", string_classes), isinstance([], container_abcs.Sequence), batches.next(), bool(Few(x))
    """,
    """
    torch_arguments
    def padding_mask(values):
        return (values > 0).byte()
    def hide(values, mask):
        return values.masked_fill(1 - mask, 0)
    workers = int("0")
    torch.utils.data.DataLoader([1], num_workers=workers, prefetch_factor=2)
    result = hide(x, padding_mask(x)), torch.linspace(0, 1)
    """,
    """
    strided_view
    guesses = x.topk(3, 1)[1]
    guesses = guesses.t()
    hits = guesses.eq(torch.arange(4).view(1, -1).expand_as(guesses))
    result = [hits[:k].view(-1).float().sum() for k in (1, 3)]
    """,
    """
    strided_view
    def turned(values):
        return torch.relu(values.permute(1, 0) * 2)
    def flat(values):
        return values.view(-1)
    result = flat(turned(x))
    """,
    """
    fourier
    pairs = torch.rfft(x, 2, onesided=False)
    spectrum = torch.stft(x, 4)
    result = torch.fft(pairs, 2, True), torch.ifft(pairs, 1), torch.irfft(pairs, 2, onesided=False)
    result += torch.irfft(torch.rfft(x, 1), 1, signal_sizes=[6]), spectrum, torch.istft(spectrum, 4)
    """,
    """
    linear_algebra
    a = x @ x.T
    result = torch.cholesky(a, True), tuple(torch.qr(x, False)), torch.matrix_rank(a, 0.1), torch.symeig(a, True)[0]
    result += torch.solve(x, a).solution, tuple(torch.eig(x[:, :4], True))
    """,
    """
    torch_load
    import argparse
    def cached(path):
        torch.save([argparse.Namespace(a=range(2))], path)
        features = torch.load(path)
        return features
    result = cached("features.pt")
    """,
    """
    division
    _, best = x.view(-1).topk(3)
    result = best / x.size(1), x.argmax(dim=1) / x[0, 0]
    """,
    """
    result_types
    real_label = 1
    result = torch.full((2,), real_label)
    """,
    """
    clamp_gradient
    class Gate(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = nn.Parameter(torch.zeros(2))
        def forward(self):
            return self.gain.clamp(min=0) + torch.clamp(self.gain, -1, 0)
    gate = Gate()
    gate().sum().backward()
    result = gate.gain.grad
    """,
    """
    distributions
    result = torch.distributions.Bernoulli(logits=x).log_prob(x.sigmoid())
    """,
    """
    training_names
    from torch.nn import _VF
    from torch.optim.sgd import required
    result = _VF.relu(x), repr(required)
    """,
    """
    module_dict_order
    result = list(nn.ModuleDict({"b": nn.ReLU(), "a": nn.Tanh()}))
    """,
    """
    convolution_methods
    class Doubled(nn.Conv2d):
        def forward(self, input):
            return self.conv2d_forward(input, 2 * self.weight)
    result = Doubled(1, 1, 2)(x[None, None])
    """,
    """
    interpolation 0.8.5 torch==1.5.0
    result = nn.functional.interpolate(x[None], scale_factor=1.7, mode="linear")
    """,
    """
    grid_sampling 0.7.6 torch==1.3.1
    grid = nn.functional.affine_grid(x[None, :2, :3], (1, 1, 3, 3))
    result = nn.functional.grid_sample(x[None, None], grid)
    """,
    """
    layer_arguments
    rnn = nn.RNN(6, 2, 1, False, True)
    result = rnn.bias, rnn.batch_first, nn.utils.rnn.pack_padded_sequence(x, sorted([4] * 6)).data
    """,
    """
    transformer_layers 1.5.10
    class Layer(nn.TransformerEncoderLayer):
        def forward(self, src, src_mask=None, src_key_padding_mask=None):
            return src + self.self_attn(src, src, src)[0]
    result = nn.TransformerEncoder(Layer(6, 2, 4, 0.0), 2)(x[None])
    """,
    """
    transformer_inference 1.5.10
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 4, batch_first=True), 1).eval()
    with torch.no_grad():
        result = encoder(x[None], src_key_padding_mask=torch.arange(4)[None] > 2)
    """,
    """
    attention
    hidden = torch.tensor([[0, 0, 0, 1]], dtype=torch.uint8)
    result = nn.MultiheadAttention(6, 2)(*[x[:, None]] * 3, key_padding_mask=hidden)[0]
    """,
    """
    attention
    result = nn.MultiheadAttention(6, 2, bias=False)(*[x[:, None]] * 3)[0]
    """,
    """
    audio_files 1.5.10
    import soundfile, torchaudio
    soundfile.write("noise.wav", x.numpy().T / 9, 8000)
    info = torchaudio.info("noise.wav")
    result = info.sample_rate, info.num_frames, info.num_channels, torchaudio.load("noise.wav")
    result += torchaudio.load("noise.wav", 1, 3, normalize=False)
    torchaudio.save("floats.wav", x, 8000)
    result += torchaudio.load("floats.wav", channels_first=False)
    """,
    """
    video 1.5.10
    import av
    from torchvision.io import read_video, read_video_timestamps
    with av.open("clip.avi", "w") as file:
        stream = file.add_stream("mpeg4", rate=5, width=16, height=16)
        for level in range(0, 250, 40):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((16, 16, 3), level, np.uint8))))
        file.mux(stream.encode())
    times, rate = read_video_timestamps("clip.avi", pts_unit="sec")
    whole, _, info = read_video("clip.avi")
    result = times, rate, whole, info, read_video("clip.avi", 0.3, times[4], "sec")[0]
    """,
    """
    torch_load
    torch.save(nn.Linear(1, 1), "whole.pt")
    def restored():
        return torch.load("whole.pt").eval()
    result = restored().weight
    """,
    """
    optimizer_state
    class Lookahead(torch.optim.Optimizer):
        def __init__(self, inner):
            self.param_groups, self.state = inner.param_groups, {}
    result = Lookahead(torch.optim.Adam([x], betas=(0, 0.9))).state_dict()["param_groups"][0]["betas"]
    """,
    """
    optimizer_state
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--beta1", type=float, default=0)
    flags, config = parser.parse_args([]), {"betas": [0, 0.9]}
    both = torch.optim.Adam([x], betas=(flags.beta1, 0.9)), torch.optim.Adam([x], 0.1, config["betas"])
    result = [each.defaults["betas"] for each in both]
    """,
    """
    fourier
    result = x.rfft(2, onesided=False), np.fft.rfft(x, 2).shape
    """,
    """
    scheduler_start
    class WarmUp(torch.optim.lr_scheduler._LRScheduler):
        def __init__(self, optimizer, later):
            self.later = later
            super().__init__(optimizer)
        def get_lr(self):
            return self.later.get_lr() if self.last_epoch > 0 else [0.1]
        def step(self):
            self.later.step() if self.last_epoch > 0 else super().step()
    optimizer, result = torch.optim.SGD([x], 1.0), []
    schedule = WarmUp(optimizer, torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 4))
    for _ in range(5):
        schedule.step()
        result.append(optimizer.param_groups[0]["lr"])
    """,
    """
    scheduler_verbose
    from torch.optim import lr_scheduler
    class Flat(lr_scheduler._LRScheduler):
        def __init__(self, optimizer, verbose=False):
            super().__init__(optimizer, -1, verbose)
        def get_lr(self):
            self.print_lr(self.verbose, 0, 1.0)
            return [2.0 if self.verbose else 1.0]
    optimizer = torch.optim.SGD([x], 1.0)
    lr_scheduler.StepLR(optimizer, 1, verbose=True)
    plateau = lr_scheduler.ReduceLROnPlateau(optimizer, "min", 0.5, 1, True, 0.2)
    result = Flat(optimizer).get_last_lr(), plateau.threshold
    """,
    """
    scheduler_base
    from torch.optim import lr_scheduler
    optimizer = torch.optim.SGD([x], 1.0)
    both = lr_scheduler.StepLR(optimizer, 1), lr_scheduler.ReduceLROnPlateau(optimizer)
    result = [isinstance(each, lr_scheduler._LRScheduler) for each in both]
    """,
    """
    scheduler_state
    class Never(torch.optim.lr_scheduler.ReduceLROnPlateau):
        def is_better(self, a, best):
            return False
    schedule = Never(torch.optim.SGD([x], 1.0))
    schedule.step(1.0)
    result = schedule.num_bad_epochs
    """,
    """
    transform_names
    from torchvision import transforms
    from torchvision.transforms.functional_tensor import hflip
    result = transforms.Scale(2)(x[None]), hflip(x)
    """,
    """
    pillow_names
    from PIL import Image
    result = int(Image.ANTIALIAS)
    """,
    """
    model_names
    from torchvision.models.mobilenet import ConvBNReLU
    result = ConvBNReLU(1, 2, stride=2)(x[None, None])
    """,
    """
    datasets
    from torchvision.datasets.voc import check_integrity
    result = check_integrity("absent")
    """,
    """
    model_urls
    from torchvision.models.resnet import model_urls
    from torchvision.models.utils import load_state_dict_from_url
    result = model_urls["resnet50"], load_state_dict_from_url.__name__
    """,
    """
    transform_arguments 1.5.10
    from torchvision import transforms
    steps = transforms.Compose([transforms.ToTensor(), transforms.Resize(2)])
    result = steps(x.numpy()), transforms.functional.rotate(x[None], 30, resample=2)
    """,
    """
    image_grids 1.5.10
    from torchvision.utils import make_grid
    result = make_grid(x, normalize=True, range=(-1, 1))
    """,
    """
    dataset_folders
    import pathlib
    from torchvision.datasets import ImageFolder
    class Renumbered(ImageFolder):
        def _find_classes(self, folder):
            return ["a"], {"a": 7}
    pathlib.Path("a").mkdir(exist_ok=True), pathlib.Path("a/1.png").touch()
    result = Renumbered(".").targets
    """,
    """
    pillow_drawing 1.5.10
    from PIL import Image, ImageDraw, ImageFont
    font = ImageFont.load_default(12)
    result = font.getsize("Ag"), ImageDraw.Draw(Image.new("L", (9, 9))).textsize("Ag", font)
    """,
    """
    pillow_resizing 0.7.6 torch==1.3.1
    from PIL import Image
    image = Image.fromarray(x.numpy())
    result = torch.tensor(np.array(image.resize((3, 3))))
    """,
    """
    audio_resampling 1.5.10
    import torchaudio
    result = torchaudio.transforms.Resample(3, 2, resampling_method="sinc_interpolation")(x)
    """,
    """
    audio_datasets 1.5.10
    import pathlib, shutil
    from torchaudio.datasets.utils import download_url, extract_archive
    shutil.rmtree("got", ignore_errors=True), pathlib.Path("got").mkdir()
    shutil.make_archive("packed", "zip", ".", "requirements.txt")
    download_url(pathlib.Path("packed.zip").resolve().as_uri(), "got")
    result = extract_archive("got/packed.zip")
    """,
    """
    old_torchmetrics 1.5.10
    import torchmetrics
    metrics = torchmetrics.MetricCollection([torchmetrics.Accuracy(), torchmetrics.F1(6, average="macro")])
    result = sorted(metrics(x, torch.arange(4)).items())
    """,
]

TODOS = [
    """
    random_arguments
    import random
    random.shuffle(x, random.random)  # here
    """,
    """
    linear_algebra
    torch.lstsq(x, x)  # here
    """,
    """
    torch_load
    model = torch.load(path)  # here
    model.eval()
    """,
    """
    division
    share = x.eq(x).sum() / len(x)  # here
    """,
    """
    old_autograd
    class Sign(torch.autograd.Function):
        def forward(self, values):  # here
            return values.sign()
    Sign()(x)
    """,
    """
    training_names
    nn.functional._pad_circular(x, [1, 1])  # here
    """,
    """
    convolution_methods
    class Doubled(nn.Conv2d):
        def conv2d_forward(self, input, weight):  # here
            return input
    """,
    """
    transformer_layers
    class Layer(nn.Module):
        def forward(self, src, src_mask=None, src_key_padding_mask=None):
            return src
    nn.TransformerEncoder(Layer(), 2)  # here
    """,
    """
    padding 0.7.6 torch==1.4.0
    nn.Conv2d(1, 1, 3, padding=1, padding_mode="reflect")  # here
    """,
    """
    channel_dropout
    nn.Dropout3d()  # here
    """,
    """
    likelihood_losses 1.3.8 torch==1.8.1
    nn.GaussianNLLLoss()  # here
    """,
    """
    margin_losses
    nn.TripletMarginLoss(margin=0)  # here
    """,
    """
    optimizer_steps 1.5.10
    torch.optim.NAdam([x])  # here
    """,
    """
    scheduler_state
    print(optimizer._step_count)  # here
    """,
    """
    amp_names
    torch.cuda.amp.grad_scaler._MultiDeviceReplicator(x)  # here
    """,
    """
    transform_names
    from torchvision.transforms.functional import _parse_fill  # here
    _parse_fill()
    """,
    """
    pillow_names
    from PIL import Image
    Image.isImageType(x)  # here
    """,
    """
    model_names
    import torchvision
    torchvision.models.inception_v3(pretrained=True, aux_logits=False)  # here
    """,
    """
    datasets
    import torchvision
    torchvision.datasets.utils.gen_bar_updater()  # here
    """,
    """
    model_urls
    import torchvision
    torchvision.models.resnet.model_urls["resnet50"] = mine  # here
    """,
    """
    detection_steps 0.8.5 torch==1.5.0
    import torchvision
    torchvision.models.detection.fasterrcnn_resnet50_fpn()  # here
    """,
    """
    video
    import torchvision
    torchvision.io.read_video(path)  # here
    """,
    """
    torchtext_extension 1.5.10
    from torchtext.vocab import vocab  # here
    """,
    """
    audio_files
    import torchaudio
    torchaudio.info(path)  # here
    """,
    """
    audio_spectra
    import torchaudio
    torchaudio.transforms.Spectrogram(power=None)  # here
    """,
    """
    old_torchmetrics 1.5.10
    import torchmetrics
    getattr(torchmetrics, name)()  # here
    """,
]

NOTES = [
    """
    pkg_resources_module
    import pkg_resources  # here
    """,
    """
    hub_downloads 0.8.5 transformers==3.0.2
    import transformers  # here
    """,
    """
    tokenizers_arguments
    import tokenizers  # here
    tokenizers.BertWordPieceTokenizer(vocab_file=path)
    """,
    """
    datapipes 1.8.6
    from torchdata.datapipes.iter import FileLister  # here
    """,
    """
    division 1.5.10
    offsets = (x.long() - 3) // 2  # here
    """,
    """
    ties
    first = (x == 0).int().argmax(1)  # here
    """,
    """
    worker_numpy
    class Noise(torch.utils.data.Dataset):
        def __getitem__(self, index):
            return np.random.rand()  # here
    torch.utils.data.DataLoader(Noise(), num_workers=2)
    """,
    """
    binary_cross_entropy
    nn.BCELoss()  # here
    """,
    """
    ignored_targets
    nn.CrossEntropyLoss(ignore_index=0)  # here
    """,
    """
    distances
    nn.PairwiseDistance()  # here
    """,
    """
    optimizer_state 1.5.10
    torch.optim.swa_utils.AveragedModel(model)  # here
    """,
    """
    scheduler_sequence 1.5.10
    torch.optim.lr_scheduler.SequentialLR(optimizer, parts, [1])  # here
    """,
    """
    transform_geometry
    import torchvision
    torchvision.transforms.RandomAffine(10)  # here
    """,
    """
    transform_colours
    import torchvision
    torchvision.transforms.functional.to_pil_image(x.numpy())  # here
    """,
    """
    video
    from torchvision.datasets.video_utils import VideoClips
    VideoClips(paths)  # here
    """,
    """
    detection_layers
    import torchvision
    torchvision.models.detection.fasterrcnn_resnet50_fpn()  # here
    """,
    """
    audio_files
    import torchaudio
    torchaudio.load(path)  # here
    """,
    """
    audio_spectra
    import torchaudio
    torchaudio.transforms.AmplitudeToDB(top_db=80)  # here
    """,
    """
    old_torchmetrics 1.9.5
    import torchmetrics
    torchmetrics.F1Score(task="multiclass", num_classes=3, average="macro")  # here
    """,
]

UNTOUCHED = [
    """
    strided_view
    y = (x.t() * 2).contiguous().view(-1), (x.t() @ x).view(-1), x.t().view(6, 2, 2), (x * 2).view(-1)
    """,
    """
    strided_view 1.6.5
    y = (x.t() * 2).view(6, 2, 2)
    """,
    """
    torch_load
    torch.save(model.state_dict(), path)
    weights = torch.load(path)
    other = torch.load(downloaded)
    """,
    """
    torch_arguments
    picture = x.byte()
    x.masked_fill(mask, 0)
    """,
    """
    division 0.9.0
    y = x.argmax(dim=1) / 2
    """,
    """
    result_types
    torch.full((2,), 0.5), torch.full((2,), 1, dtype=torch.long)
    """,
    """
    transform_arguments
    from torchvision import transforms
    transforms.Compose([transforms.Resize(2), transforms.ToTensor()])
    """,
    """
    distributions 1.3.8 torch==1.8.1
    torch.distributions.Normal(x, x)
    """,
    """
    pillow_drawing
    import os
    os.path.getsize(font_path)
    """,
    """
    old_torchmetrics 1.9.5
    import torchmetrics
    torchmetrics.Accuracy(task="binary"), torchmetrics.Accuracy(**options), torchmetrics.MeanSquaredError()
    """,
]
