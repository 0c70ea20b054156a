"""Objects to save and a run to resume, made alike in either framework."""

import io
from collections import Counter

DTYPES = """
    bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64
    complex32 complex64 complex128 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz
    float8_e8m0fnu
""".split()  # noqa: SIM905


def of_dtype(torch, name):
    raw = (torch.arange(96) % (2 if name == "bool" else 61)).to(torch.uint8)
    return raw.view(getattr(torch, name)).view(2, -1)


def everything(torch):
    """The stored files hold this, so it must not change."""
    grid = torch.arange(24.0).view(2, 3, 4)
    noted, parameter = grid[0, 1], torch.nn.Parameter(torch.ones(2), requires_grad=False)
    noted.note, parameter.note = {"unit": "m"}, 3
    return {
        "dtypes": {name: of_dtype(torch, name) for name in DTYPES},
        "views": [grid, grid.permute(2, 0, 1), grid[1, ::2, 1:], grid[0, 0].expand(3, 4), grid],
        "edges": [torch.tensor(2.5), torch.zeros(0, 3), torch.empty(2, 3, device="meta").t()],
        "leaves": [torch.ones(2).requires_grad_(), torch.nn.Parameter(torch.zeros(3))],
        "attributes": [noted, parameter],
        "torch": [torch.Size([2, 3]), torch.device("cuda:1"), torch.bfloat16, torch.strided],
        "python": [
            None,
            True,
            2**80,
            -0.5,
            2j,
            "é\n",
            b"\xff",
            bytearray(b"a"),
            {1},
            Counter("aab"),
        ],
        (1, "key"): (),
    }


def described(value, storages=None):
    """Plain data that is equal only for values that are, down to layout, sharing and bits."""
    storages = {} if storages is None else storages
    kind = type(value).__name__
    if hasattr(value, "untyped_storage"):
        storage = value.untyped_storage()
        number = storages.setdefault(storage._cdata, len(storages))
        data = None if value.is_meta else (number, storage.tolist())
        geometry = tuple(value.shape), value.stride(), value.storage_offset()
        extras = described(vars(value), storages)
        return kind, str(value.dtype), geometry, value.requires_grad, data, extras
    if isinstance(value, dict):
        items = [(key, described(item, storages)) for key, item in value.items()]
        return kind, items, getattr(value, "_metadata", None)
    if isinstance(value, list | tuple):
        return kind, [described(item, storages) for item in value]
    return kind, repr(value)


def passed(writer, reader, value, saving=None, **loading):
    """`value`, saved by one framework and loaded by one."""
    file = io.BytesIO()
    writer.save(value, file, **saving or {})
    file.seek(0)
    return reader.load(file, **loading)


class Run:
    """Training in which the model, optimizer, scheduler and two generators all carry state."""

    def __init__(self, torch, seed, optimizer="AdamW"):
        self.torch, nn = torch, torch.nn
        torch.manual_seed(seed)
        layers = nn.Linear(6, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout(0.2)
        self.model = nn.Sequential(*layers, nn.Linear(8, 3)).double()
        self.optimizer = getattr(torch.optim, optimizer)(self.model.parameters(), lr=0.01)
        self.scheduler = torch.optim.lr_scheduler.MultiStepLR(self.optimizer, [2, 5], 0.5)
        self.generator = torch.Generator().manual_seed(seed)

    def train(self, steps):
        for _ in range(steps):
            x = self.torch.rand(16, 6, generator=self.generator).double()
            self.optimizer.zero_grad()
            self.torch.nn.functional.cross_entropy(self.model(x), x[:, :3].argmax(1)).backward()
            self.optimizer.step()
            self.scheduler.step()
        return self

    def state(self):
        parts = {name: getattr(self, name).state_dict() for name in _PARTS}
        return parts | {"rng": self.torch.get_rng_state(), "data": self.generator.get_state()}

    def resume(self, state):
        for name in _PARTS:
            getattr(self, name).load_state_dict(state[name])
        self.torch.set_rng_state(state["rng"])
        self.generator.set_state(state["data"])
        return self


_PARTS = "model", "optimizer", "scheduler"
