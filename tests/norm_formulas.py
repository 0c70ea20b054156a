"""Every normalization and its gradients in float64 NumPy, and inputs to try them on."""

import numpy as np

import rushlight as torch
from rushlight.nn import functional as F

EPS = 1e-5
KINDS = ["batch", "given", "instance", "group", "layer", "rms"]
MASKED_KINDS = KINDS[:4]
TOLERANCE = {torch.half: 2e-3, torch.bfloat16: 1.6e-2, torch.float: 1e-5, torch.double: 1e-11}
LAYOUTS = {
    "dense": lambda t: t,
    "last": lambda t: t.movedim(1, -1).contiguous().movedim(-1, 1),
    "gapped": lambda t: torch.stack([t, t], -1)[..., 0],
}


def draw(seed, shape, dtype=torch.float, mean=0.0):
    return torch.from_numpy(np.random.default_rng(seed).normal(mean, 1, shape)).to(dtype)


def array(t):
    return t.detach().double().numpy().copy()


def parameters(kind, x, dtype=None):
    size = x.shape[-1] if kind in ("layer", "rms") else x.shape[1]
    return [draw(seed, (size,), dtype or x.dtype) for seed in (1, 2)]


def running(x):
    """The statistics that the kind "given" uses. They are exact in every dtype."""
    steps = np.arange(x.shape[1]) % 5
    return steps / 4, steps / 2 + 1


def norm(kind, x, w=None, b=None, eps=EPS, **mask):
    if kind == "batch":
        return F.batch_norm(x, None, None, w, b, True, eps=eps, **mask)
    if kind == "given":
        mean, var = (torch.tensor(t, dtype=x.dtype) for t in running(x))
        return F.batch_norm(x, mean, var, w, b, eps=eps, **mask)
    if kind == "instance":
        return F.instance_norm(x, weight=w, bias=b, eps=eps, **mask)
    if kind == "group":
        return F.group_norm(x, 2, w, b, eps, **mask)
    if kind == "layer":
        return F.layer_norm(x, x.shape[-1:], w, b, eps)
    out = F.rms_norm(x, x.shape[-1:], w, eps)
    return out if b is None else out + (0 * b).to(x.dtype)


def results(kind, x, w, b, grad, wanted=(0, 1, 2), **options):
    """The output, then the wanted gradients of the input, the weight and the bias."""
    leaves = [t.detach().requires_grad_(n in wanted) for n, t in enumerate((x, w, b))]
    out = norm(kind, *leaves, **options)
    return [out.detach(), *torch.autograd.grad(out, [leaves[n] for n in wanted], grad)]


def formula(kind, x, w, b, grad):
    """What `results` should be."""
    x, w, b, grad = map(array, (x, w, b, grad))
    spatial = tuple(range(2, x.ndim))
    axes = {"batch": (0, *spatial), "instance": spatial}.get(kind, -1)
    along, summed = (-1,) + (1,) * len(spatial), (0, *spatial)
    if kind in ("layer", "rms"):
        along, summed = (-1,), tuple(range(x.ndim - 1))

    def mean(t):
        t = t.reshape(len(x), 2, -1) if kind == "group" else t
        return np.broadcast_to(t.mean(axes, keepdims=True), t.shape).reshape(x.shape)

    def centre(t):
        return t if kind == "rms" else t - mean(t)

    scaled = grad * w.reshape(along)
    if kind == "given":
        middle, var = (t.reshape(along) for t in running(x))
        std = np.sqrt(var + EPS)
        unit = (x - middle) / std
    else:
        std = np.sqrt(mean(centre(x) ** 2) + EPS)
        unit = centre(x) / std
        scaled = centre(scaled) - unit * mean(scaled * unit)
    biased = kind != "rms"
    out = unit * w.reshape(along) + biased * b.reshape(along)
    return [out, scaled / std, (grad * unit).sum(summed), biased * grad.sum(summed)]


def assert_near(got, want, tolerance=None):
    """Each result is within `tolerance` of its own largest value, or of 1."""
    assert len(got) == len(want)
    for number, (t, expected) in enumerate(zip(got, want)):
        assert t.shape == expected.shape and np.isfinite(expected).all()
        bound = (tolerance or TOLERANCE[t.dtype]) * max(np.abs(expected).max(initial=0), 1)
        np.testing.assert_allclose(array(t), expected, 0, bound, err_msg=f"result {number}")


def check(kind, x, grad=None, tolerance=None, dtype=None):
    operands = x, *parameters(kind, x, dtype), draw(3, x.shape, x.dtype) if grad is None else grad
    got = results(kind, *operands)
    assert_near(got, formula(kind, *operands), tolerance or TOLERANCE[x.dtype])
    return got
