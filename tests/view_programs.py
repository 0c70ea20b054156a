"""Random programs of views, writes and backward passes, as data that any namespace can run.

A program is a list of steps. Each names its operands by their places in a list of tensors, and
appends its results to that list. Steps that ought to be refused are part of a program too.
"""

import itertools
import math
import random
from contextlib import nullcontext
from typing import NamedTuple

import rushlight


class Step(NamedTuple):
    op: str
    operands: tuple = ()
    params: tuple = ()
    no_grad: bool = False


VIEWS = (
    "view", "reshape", "transpose", "permute", "select", "slice", "narrow", "squeeze", "unsqueeze",
    "expand", "unbind", "split", "diagonal", "unfold", "as_strided", "detach",
)  # fmt: skip
PURE = ("add", "mul", "sin", "tanh", "clone", "sum")
WRITES = ("add_", "mul_", "div_", "copy_", "fill_", "zero_", "exp_", "tanh_", "assign")
AUTOGRAD = ("retain_grad", "is_leaf", "backward", "grad")
EVERYTHING = VIEWS + PURE + WRITES + AUTOGRAD


def pattern(torch, shape, seed):
    """A float64 tensor whose elements differ, and are neither large nor near zero."""
    source = random.Random(seed)
    values = [source.choice((-1, 1)) * source.uniform(0.5, 1.2) for _ in range(math.prod(shape))]
    flat = torch.tensor(values, dtype=torch.float64)
    return flat.view(shape).clone()


class Run:
    """A program under way in `torch`. `leaves`, if given, stand in for those it would make."""

    def __init__(self, torch, leaves=None):
        self.torch, self.tensors, self.refusal = torch, [], ""
        self.leaves = None if leaves is None else iter(leaves)

    def step(self, step):
        """Run one step, and return its answer if it is a question."""
        operands = [self.tensors[place] for place in step.operands]
        with self.torch.no_grad() if step.no_grad else nullcontext():
            if hasattr(self, f"_{step.op}"):
                result = getattr(self, f"_{step.op}")(*operands, *step.params)
            else:
                result = getattr(operands[0], step.op)(*operands[1:], *step.params)
        if step.op in VIEWS + PURE or step.op == "leaf":
            self.tensors += result if isinstance(result, tuple) else [result]
        return result if step.op in ("is_leaf", "grad") else None

    def attempt(self, step):
        """Like `step`, but a refusal is returned, as the exception's type."""
        try:
            return self.step(step)
        except (RuntimeError, IndexError, ValueError, TypeError) as error:
            self.refusal = str(error)
            return type(error)

    def _leaf(self, shape, seed, requires_grad):
        if self.leaves is not None:
            return next(self.leaves)
        return pattern(self.torch, shape, seed).requires_grad_(requires_grad)

    def _slice(self, t, dim, start, stop, step):
        return t[(slice(None),) * dim + (slice(start, stop, step),)]

    def _assign(self, t, value, index):
        t[index] = value

    def _is_leaf(self, t):
        return t.is_leaf

    def _backward(self, t, retain_graph, create_graph):
        t.backward(pattern(self.torch, t.shape, 0), retain_graph, create_graph)

    def _grad(self, t, source, retain_graph, create_graph):
        seed = pattern(self.torch, t.shape, 0)
        (found,) = self.torch.autograd.grad(
            t, source, seed, retain_graph, create_graph, materialize_grads=True
        )
        # A gradient's own layout and history are not promised, so what joins the tensors is a
        # contiguous copy that certainly depends on `source`.
        joined = self.torch.zeros(source.shape, dtype=source.dtype)
        if create_graph:
            self.tensors.append(joined.add_(found).add_(source))
        return found


def run(torch, program, leaves=None):
    """Every tensor at the end of a program in which no step is refused."""
    running = Run(torch, leaves)
    for step in program:
        running.step(step)
    return running.tensors


def leaves_of(torch, program):
    """Fresh copies of the program's leaves, none of which requires gradients."""
    return [pattern(torch, *step.params[:2]) for step in program if step.op == "leaf"]


def addresses(t):
    """Where each element of `t` lies in its storage."""
    positions = itertools.product(*map(range, t.shape))
    return [t.storage_offset() + sum(map(math.prod, zip(p, t.stride()))) for p in positions]


def share_storage(a, b):
    return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()


def _overlaps_itself(t):
    return len(set(addresses(t))) < t.numel()


def _broadcasts(source, shape):
    pairs = zip(reversed(source), reversed(shape))
    return len(source) <= len(shape) and all(a in (1, b) for a, b in pairs)


class _Writer:
    """Proposes steps that suit the tensors of a run."""

    def __init__(self, seed, ops, plain):
        self.random, self.ops, self.plain = random.Random(seed), ops, plain
        self.run = Run(rushlight)

    def leaf(self):
        shape = tuple(self.random.choices((1, 2, 2, 3, 3, 4), k=self.random.randint(1, 3)))
        wanted = not self.plain and self.random.random() < 0.6
        return Step("leaf", (), (shape, self.random.randrange(1000), wanted))

    def pick(self, suits=lambda t: True):
        """A tensor's place, more likely a recent one; or None if none suits."""
        places = [n for n, t in enumerate(self.run.tensors) if suits(t)]
        return self.random.choices(places, [n + 2 for n in places])[0] if places else None

    def propose(self):
        kinds = self.random.choices((VIEWS, PURE, WRITES, AUTOGRAD), (8, 4, 7, 3))[0]
        op = self.random.choice(kinds)
        place = self.pick(lambda t: t.requires_grad or kinds is not AUTOGRAD or op == "is_leaf")
        if op not in self.ops or place is None:
            return None
        t = self.run.tensors[place]
        if kinds is AUTOGRAD:
            return self.question(op, place)
        no_grad = not self.plain and self.random.random() < 0.08
        if kinds is VIEWS:
            params = self.view_params(op, t)
            return None if params is None else Step(op, (place,), params, no_grad)
        shape, params = t.shape, ()
        if op == "assign":
            params = (self.index(t),)
            shape = t.detach()[params[0]].shape
        if op in ("add", "mul", "add_", "mul_", "div_", "copy_", "fill_", "assign"):
            shape = () if op == "fill_" else shape
            other = self.pick(lambda other: _broadcasts(other.shape, shape))
            if other is not None and self.random.random() < 0.85:
                return Step(op, (place, other), params, no_grad)
            # PyTorch saves a number that it multiplies by as a tensor, and so refuses a second
            # backward pass that rushlight can run.
            takes_number = op in ("add", "add_", "fill_", "assign")
            return Step(op, (place,), (1.25, *params), no_grad) if takes_number else None
        return Step(op, (place,), (), no_grad)

    def question(self, op, place):
        if op in ("retain_grad", "is_leaf"):
            return Step(op, (place,))
        flags = self.random.choice((None, True, True, False)), self.random.random() < 0.3
        source = self.pick(lambda t: t.requires_grad)
        return Step(op, (place, source) if op == "grad" else (place,), flags)

    def index(self, t):
        if not t.ndim:
            return ...
        size, choose = t.shape[0], self.random
        rows = choose.sample(range(size), choose.randint(1, size))
        return choose.choice((rows[0], slice(rows[0], None), slice(None, None, 2), rows, ...))

    def view_params(self, op, t):
        choose, shape = self.random, list(t.shape)
        if op == "detach":
            return ()
        if op in ("view", "reshape"):
            sizes, left = [], t.numel()
            for _ in range(choose.randint(0, 2)):
                sizes.append(choose.choice([n for n in range(1, left + 1) if left % n == 0]))
                left //= sizes[-1]
            return ((*sizes, left),)
        if op == "unsqueeze":
            return (choose.randint(0, t.ndim),) if t.ndim < 4 else None
        if op == "expand":
            sizes = [choose.randint(1, 3) if size == 1 else size for size in shape]
            sizes = choose.choices((1, 2), k=choose.randint(0, 1)) + sizes
            return (tuple(sizes),) if math.prod(sizes) <= 64 and len(sizes) <= 4 else None
        if op == "as_strided":
            return self.strided_params(t)
        if not shape:
            return None
        dim, other = choose.randrange(t.ndim), choose.randrange(t.ndim)
        start = choose.randrange(shape[dim])
        length = choose.randint(1, shape[dim] - start)
        return {
            "transpose": (dim, other),
            "permute": (tuple(choose.sample(range(t.ndim), t.ndim)),),
            "select": (dim, start),
            "slice": (dim, start, start + length, choose.randint(1, 2)),
            "narrow": (dim, start, length),
            "squeeze": choose.choice(((), (dim,))),
            "unbind": (dim,) if shape[dim] <= 4 else None,
            "split": (length, dim) if shape[dim] <= 4 * length else None,
            "diagonal": (choose.randint(0, shape[other] > 1), dim, other) if dim != other else None,
            "unfold": (dim, length, choose.randint(1, 3)) if t.ndim < 4 else None,
        }[op]

    def strided_params(self, t):
        """A window on the elements of `t`. Beyond them, PyTorch's gradients are not defined."""
        choose, own = self.random, addresses(t)
        for _ in range(0 if _overlaps_itself(t) else 10):
            ndim = choose.randint(1, 2)
            sizes, strides = choose.choices((1, 2, 3), k=ndim), choose.choices(range(5), k=ndim)
            params = tuple(sizes), tuple(strides), choose.choice(own)
            reach = itertools.product(*map(range, sizes))
            if all(params[2] + sum(map(math.prod, zip(p, strides))) in own for p in reach):
                return params
        return None

    def is_undefined(self, step):
        """Whether PyTorch's result, if it allows the step, depends on its order of elements."""
        if step.op not in WRITES:
            return False
        target, *sources = (self.run.tensors[place].detach() for place in step.operands)
        exact = True
        if step.op == "assign":
            exact = not isinstance(step.params[-1], list)
            target = target[step.params[-1]] if exact else target
        if step.op in ("fill_", "zero_") and not sources:
            return False
        if _overlaps_itself(target):
            return True
        written = addresses(target)
        for source in (source for source in sources if share_storage(source, target)):
            if exact and addresses(source.expand(target.shape)) == written:
                continue
            if set(addresses(source)) & set(written):
                return True
        return False

    def is_tame(self, step):
        """Whether what the step computed is small. Infinities would hide disagreements."""
        result = self.run.tensors[step.operands[0] if step.op in WRITES else -1]
        return step.op in VIEWS or abs(result.detach().numpy()).max() < 100

    def restart(self, program):
        self.run = Run(rushlight)
        for step in program:
            self.run.attempt(step)


def generate(seed, length=16, ops=EVERYTHING, plain=False):
    """The program for a seed.

    A `plain` one is a function of its leaves: none requires gradients, grad mode is left alone, and
    no step is refused. Leave `AUTOGRAD` out of its `ops`.
    """
    writer, program = _Writer(seed, ops, plain), []
    while len(program) < length:
        new_leaf = len(program) < 2 or writer.random.random() < 0.04
        step = writer.leaf() if new_leaf else writer.propose()
        if step is None:
            continue
        undefined = writer.is_undefined(step)
        refused = isinstance(writer.run.attempt(step), type)
        # Most refused steps are dropped, to leave room for ones that do something.
        unwanted = (plain or writer.random.random() < 0.6) if refused else undefined
        if unwanted or not writer.is_tame(step):
            if not refused or step.op in AUTOGRAD:
                writer.restart(program)
            continue
        program.append(step)
        if refused and step.op in ("backward", "grad"):
            return program  # how far a failed pass got is not defined
    if "backward" in ops:
        tracked = [n for n, t in enumerate(writer.run.tensors) if t.requires_grad]
        for place in writer.random.sample(tracked, min(4, len(tracked))):
            program.append(Step("backward", (place,), (True, False)))
            if isinstance(writer.run.attempt(program[-1]), type):
                break
    return program
