"""Checks that every rank of a job runs. `test_ranks.py` starts it, and reports each."""

import copy
import dataclasses
import json
import time
import types
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from torch.distributed.nn import functional
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel as DDP
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DistributedSampler

dist.init_process_group("gloo", timeout=timedelta(seconds=60))
RANK, SIZE, Op = dist.get_rank(), dist.get_world_size(), dist.ReduceOp
RANKS = range(SIZE)
DTYPES = """
    bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 bfloat16 float32 float64
    float8_e4m3fn float8_e5m2 complex64 complex128
"""


def of(rank, dtype=torch.float32, shape=(2, 3)):
    """A rank's values, which every dtype holds exactly. Odd ranks have them transposed."""
    t = ((torch.arange(shape[0] * shape[1]).view(shape) + rank) % 3).to(dtype)
    return t.t().contiguous().t() if rank % 2 else t


def same(found, expected):
    found, expected = ([t] if torch.is_tensor(t) else t for t in (found, expected))
    assert [t.tolist() for t in found] == [t.tolist() for t in expected]


def check_every_dtype_moves_and_adds():
    for dtype in (getattr(torch, name) for name in DTYPES.split()):
        every, last = [of(rank, dtype) for rank in RANKS], SIZE - 1
        total = sum(of(rank) for rank in RANKS).to(dtype)

        def blank(dtype=dtype):
            return [of(rank + 1, dtype) for rank in RANKS]

        dist.all_reduce(t := of(RANK, dtype))
        same(t, total)
        dist.reduce(t := of(RANK, dtype), last)
        same(t, total if last == RANK else every[RANK])
        dist.broadcast(t := of(RANK, dtype), last)
        same(t, every[last])
        dist.all_gather(parts := blank(), every[RANK])
        same(parts, every)
        dist.all_gather_into_tensor(whole := torch.cat(blank()), every[RANK])
        same(whole, torch.cat(every))
        dist.gather(every[RANK], parts := blank() if last == RANK else None, last)
        same(parts or every, every)
        dist.scatter(t := blank()[0], every if last == RANK else None, last)
        same(t, every[RANK])
        dist.all_to_all(parts := blank(), [of(2 * RANK + rank, dtype) for rank in RANKS])
        same(parts, [of(2 * rank + RANK, dtype) for rank in RANKS])
        dist.reduce_scatter(t := blank()[0], [of(RANK + rank, dtype) for rank in RANKS])
        same(t, sum(of(RANK + rank) for rank in RANKS).to(dtype))
        work = dist.isend(every[RANK], (RANK + 1) % SIZE)
        t, before = blank()[0], (RANK - 1) % SIZE
        assert dist.recv(t, before) == before and work.wait()
        same(t, every[RANK - 1])


def check_every_reduction():
    def values(rank):
        special = [torch.nan if rank == 1 else 1.0, -torch.inf if rank else 2.0]
        return torch.tensor([-1.5 * rank, rank - 0.5, *special])

    every = torch.stack([values(rank) for rank in RANKS])
    for op, fold in {Op.AVG: "mean", Op.PRODUCT: "prod", Op.MIN: "amin", Op.MAX: "amax"}.items():
        for dtype in (torch.float64, torch.bfloat16):
            dist.all_reduce(t := values(RANK).to(dtype), op)
            assert_close(t, getattr(every, fold)(0).to(dtype), equal_nan=True)
        dist.reduce_scatter_tensor(t := torch.empty(4), values(RANK).repeat(SIZE), op)
        assert_close(t, getattr(every, fold)(0), equal_nan=True)
    for op, value, expected in [
        (Op.BOR, 1 << RANK, 2**SIZE - 1), (Op.BAND, 1 | 2 << RANK, 1), (Op.BXOR, 1, SIZE % 2),
        (Op.MAX, 200 if RANK else 3, 200), (Op.MIN, 200 if RANK else 3, 3),
    ]:  # fmt: skip
        dist.all_reduce(t := torch.tensor(value, dtype=torch.uint8), op)
        assert t == expected
    with pytest.raises(ValueError, match="BOR"):
        dist.all_reduce(torch.ones(1), Op.BOR)


def check_uneven_empty_and_large_messages():
    every = [torch.full((rank, 2), float(rank)) for rank in RANKS]
    dist.all_gather(parts := [torch.empty_like(t) for t in every], every[RANK])
    same(parts, every)
    out = torch.empty(RANK * SIZE, 2)
    dist.all_to_all_single(out, torch.cat(every), torch.full((SIZE,), RANK), list(RANKS))
    assert (out == RANK).all()
    dist.all_reduce(torch.empty(0))
    dist.all_reduce(t := torch.ones(3_000_000))
    assert (t == SIZE).all()


def check_objects():
    dist.all_gather_object(found := [None] * SIZE, {"rank": RANK, "t": torch.ones(RANK)})
    assert [(each["rank"], len(each["t"])) for each in found] == [(n, n) for n in RANKS]
    dist.gather_object(str(RANK), found if RANK == 1 else None, 1)
    assert RANK != 1 or found == list(map(str, RANKS))
    dist.broadcast_object_list(found := [RANK, None], 1)
    assert found == [1, None]
    dist.scatter_object_list(found := [None], [[n] * n for n in RANKS])
    assert found == [[RANK] * RANK]
    if RANK == 0:
        dist.send_object_list(["a", 2], 1)
    elif RANK == 1:
        found = [None, None]
        assert dist.recv_object_list(found) == 0 and found == ["a", 2]


def check_operations_go_on_in_the_background():
    tensors = [torch.full((100_000,), float(n)) for n in range(4)]
    works = [dist.all_reduce(t, async_op=True) for t in tensors]
    doubled = works[-1].get_future().then(lambda future: future.value()[0] * 2)
    while not doubled.done():
        time.sleep(0.001)
    assert all(work.is_completed() for work in works) and doubled.wait()[0] == 6 * SIZE
    received, after, before = torch.zeros(2, 1), (RANK + 1) % SIZE, (RANK - 1) % SIZE
    ops = [dist.P2POp(dist.irecv, row, before, tag=tag) for row, tag in zip(received, (5, 4))]
    ops += [dist.P2POp(dist.isend, torch.tensor([tag + 0.0]), after, tag=tag) for tag in (4, 5)]
    assert all(work.wait() for work in dist.batch_isend_irecv(ops))
    assert received.tolist() == [[5], [4]]


def check_subgroups():
    members = [0, SIZE - 1]
    ends, t = dist.new_group(members), torch.tensor(RANK + 1)
    if RANK in members:
        dist.broadcast(t, SIZE - 1, ends)
        assert t == SIZE and dist.get_rank(ends) == members.index(RANK)
        assert dist.get_process_group_ranks(ends) == members
        dist.destroy_process_group(ends)
        with pytest.raises(ValueError, match="destroyed"):
            dist.barrier(ends)
    else:
        with pytest.warns(UserWarning, match="does not belong"):
            dist.all_reduce(t, group=ends)
        assert t == RANK + 1 and dist.get_world_size(ends) == -1
    assert dist.new_subgroups(1)[0].size() == 1


def check_calls_that_disagree_fail_on_every_rank_and_change_nothing():
    t = torch.ones(2 + (RANK == 1))
    for call, phrase in [
        (lambda: dist.all_reduce(t), r"rank 1 called all_reduce\(3 of float32"),
        (lambda: dist.broadcast(t[:2], RANK), "disagree"),
        (lambda: dist.barrier() if RANK else dist.all_reduce(t), "called barrier"),
        (lambda: dist.all_gather([t.clone() for _ in RANKS], t), "rank 1 sends 3 elements"),
    ]:
        with pytest.raises(dist.DistError, match=phrase):
            call()
        assert (t == 1).all()
    if RANK == 1:
        dist.send(t, 0)
    elif RANK == 0:
        with pytest.raises(dist.DistError, match="12 bytes"):
            dist.recv(t, 1)
    for bad in (torch.ones(1, device="meta"), torch.ones(1).expand(2), [t]):
        with pytest.raises((RuntimeError, TypeError)):
            dist.all_reduce(bad)


def check_gradients_flow_through_collectives():
    x = torch.full((2,), RANK + 1.0, requires_grad=True)
    parts = functional.all_gather(x)
    loss = sum(n * part for n, part in enumerate(parts)) + functional.all_reduce(x * x)
    (loss + functional.broadcast(x, 1)).sum().backward()
    assert x.grad.tolist() == [SIZE * (RANK + 2 * (RANK + 1) + (RANK == 1))] * 2
    parts = functional.all_to_all([torch.empty(RANK, 2)] * SIZE, [x.expand(n, 2) for n in RANKS])
    same(parts, [torch.full((RANK, 2), n + 1.0) for n in RANKS])
    assert torch.autograd.grad(sum(parts).sum(), x)[0].tolist() == [sum(RANKS)] * 2


def own_rows(t):
    """Rank 0 has one row, and the others share the rest unevenly."""
    return t.tensor_split([1, 5][: SIZE - 1])[RANK]


def network(seed):
    torch.manual_seed(seed)
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(72, 16)
    return nn.Sequential(*layers, nn.BatchNorm1d(16, momentum=None), nn.Tanh(), nn.Linear(16, 4))


def check_training_equals_one_process_on_the_whole_batch():
    whole, part = network(0), nn.SyncBatchNorm.convert_sync_batchnorm(network(RANK))
    part = DDP(part, bucket_cap_mb=0.001)
    optimizers = [torch.optim.SGD(m.parameters(), 0.05, 0.9) for m in (whole, part)]
    torch.manual_seed(0)
    for _ in range(6):
        x, labels = torch.randn(11, 3, 5, 5) + 3, torch.randint(4, (11,))
        nn.functional.cross_entropy(whole(x), labels).backward()
        loss = nn.functional.cross_entropy(part(own_rows(x)), own_rows(labels), reduction="sum")
        (loss * SIZE / 11).backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
    assert_close(part.module.state_dict(), whole.state_dict(), atol=2e-5, rtol=2e-5)


def check_sync_batch_norm_in_every_form():
    torch.manual_seed(0)
    x, seed = torch.randn(2, 9, 4, 3, 2, dtype=torch.float64)
    padding = torch.rand(9, 3, 2) > 0.3
    for rows, mask, order, dtype in [
        (own_rows, None, 2, torch.float64),
        (own_rows, padding, 2, torch.float64),
        (lambda t: t[: 9 * (RANK == 1)], None, 1, torch.float64),
        (lambda t: own_rows(t), None, 1, torch.bfloat16),
    ]:
        results = []
        for kind, take in ((nn.BatchNorm2d, lambda t: t), (nn.SyncBatchNorm, rows)):
            layer = kind(4, dtype=dtype._compute)
            leaf = take(x + 5).to(dtype).clone(memory_format=torch.channels_last).requires_grad_()
            y = layer(leaf, mask if mask is None else take(mask))
            wanted = [leaf, layer.weight]
            grads = torch.autograd.grad(y, wanted, take(seed).to(dtype), create_graph=order == 2)
            if order == 2:
                grads = torch.autograd.grad(grads[0].pow(3).sum(), wanted)
            results.append([y, *grads, layer.running_var])
        dist.all_reduce(results[1][2])
        tolerance = 0.05 if dtype is torch.bfloat16 else 1e-9
        expected = [*map(rows, results[0][:2]), *results[0][2:]]
        assert_close(results[1], expected, atol=tolerance, rtol=tolerance)


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(2, 2) for _ in range(4))
        self.seen = nn.Buffer(torch.zeros(()))

    def forward(self, x, used, twice=False):
        self.seen += RANK + 1
        for n in used:
            x = self.layers[n](x)
        return checkpoint(self.layers[0], x, use_reentrant=True) if twice else x * 2


def averaged(model, calls):
    """The gradients that one process gets from every rank's calls."""
    model.zero_grad()
    for rank in RANKS:
        for used in calls(rank):
            (model(torch.full((1, 2), rank + 1.0), *used).sum() / SIZE).backward()
    return [param.grad for param in model.parameters()]


def check_unused_parameters_accumulation_and_buffers():
    model = DDP(Branches(), bucket_cap_mb=0)
    twin, x = copy.deepcopy(model.module), torch.full((1, 2), RANK + 1.0, requires_grad=True)
    for calls in (
        lambda rank: [([0, 1] if rank else [1, 2],)],
        lambda rank: [([3] if rank else [],)] if rank else [([3],)],
        lambda rank: [([rank],), ([1],)],
        lambda rank: [([0, 1, 2, 3], True)],
        lambda rank: [([3, 2, 1, 0, 1], rank == 0)],
    ):
        model.zero_grad()
        *earlier, last = calls(RANK)
        with model.no_sync():
            for used in earlier:
                model(x, *used).sum().backward()
        model(x, *last).sum().backward()
        assert_close([param.grad for param in model.parameters()], averaged(twin, calls))
    model.zero_grad()
    model(x, [1] if RANK else []).sum().backward()
    assert [layer.bias.grad is None for layer in model.module.layers] == [True, False, True, True]
    assert model.module.seen == 6 + RANK + 1


def check_buckets_go_while_the_backward_pass_runs():
    model, order = DDP(Branches(), bucket_cap_mb=0), []
    model.module.layers[0].weight.register_hook(lambda grad: order.append("first layer"))

    def hook(state, bucket):
        order.append(bucket.index())
        return default_hooks.bf16_compress_hook(state, bucket)

    model.register_comm_hook(None, hook)
    model(torch.full((1, 2), RANK + 1.0), range(4)).sum().backward()
    assert order.index("first layer") >= 6
    found = [param.grad for param in model.parameters()]
    expected = averaged(copy.deepcopy(model).module, lambda rank: [(range(4),)])
    assert_close(found, expected, atol=0.03, rtol=0.03)


def check_a_parameter_that_is_unfrozen_later_and_a_compiled_model():
    inner = nn.Sequential(nn.Linear(300, 300), nn.GELU(), nn.Linear(300, 1))
    inner[0].requires_grad_(False)
    model = torch.compile(DDP(inner))
    inner[0].requires_grad_(True)
    model(torch.full((300, 300), RANK + 1.0)).sum().backward()
    dist.broadcast(first := inner[0].weight.grad.clone(), 0)
    assert torch.equal(first, inner[0].weight.grad)


def check_models_that_differ_are_refused_by_name():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2 + (RANK == 1)))
    with pytest.raises(RuntimeError, match=r"rank 1 has `1.weight` of shape \[3, 2\]"):
        DDP(model)


def check_a_sharded_optimizer_equals_a_plain_one():
    models = [network(0) for _ in range(2)]

    def groups(model):
        return [{"params": model[:5].parameters()}, {"params": [model[7].weight], "lr": 0.1}]

    plain = torch.optim.Adam(groups(models[0]), lr=0.01)
    sharded = ZeroRedundancyOptimizer(groups(models[1]), torch.optim.Adam, lr=0.01)
    for step in range(4):
        x = torch.randn(4, 3, 5, 5)
        for model, optimizer in zip(models, (plain, sharded)):
            optimizer.zero_grad()
            model(x).square().sum().backward()
            optimizer.step()
            optimizer.param_groups[0]["lr"] /= 2
        if step == 1:
            sharded = ZeroRedundancyOptimizer(groups(models[1]), torch.optim.Adam)
            sharded.load_state_dict(plain.state_dict())
    assert_close(models[1].state_dict(), models[0].state_dict())
    assert len(sharded.optim.state) < len(plain.state)
    sharded.consolidate_state_dict(1)
    if RANK == 1:
        assert sharded.state_dict()["param_groups"] == plain.state_dict()["param_groups"]
        assert_close(sharded.state_dict()["state"], plain.state_dict()["state"])
    else:
        with pytest.raises(RuntimeError, match="not been consolidated"):
            sharded.state_dict()


def check_a_callback_may_wait_for_a_later_operation():
    for _ in range(20):
        if RANK:  # so that, on the first rank, both may end at once
            time.sleep(0.002)
        works = [dist.all_reduce(torch.ones(1), async_op=True) for _ in range(2)]
        first, second = (work.get_future() for work in works)
        assert first.then(lambda _, second=second: second.wait()[0]).wait() == SIZE
    failing = torch.futures.collect_all([first, first.then(lambda _: 1 / 0)])
    with pytest.raises(ZeroDivisionError):
        failing.wait()


def check_a_receive_may_be_posted_long_before_its_message():
    group, t = dist.new_group(), torch.tensor(RANK)
    group._timeout, usual = 0.01, group._timeout
    work = dist.irecv(t, 1, group) if RANK == 0 else None
    time.sleep(0.05)
    group._timeout = usual
    dist.barrier()
    if RANK == 1:
        dist.send(t, 0, group)
    while work and not work.is_completed():
        time.sleep(0.001)
    assert RANK or (work.wait() and t == 1)


def check_groups_in_any_order_and_made_by_their_members_alone():
    backwards = dist.new_group(RANKS[::-1], sort_ranks=False)
    dist.all_gather(parts := list(torch.empty(SIZE)), torch.tensor(RANK + 0.0), backwards)
    dist.broadcast(t := torch.tensor(RANK), 0, backwards)
    assert parts == list(RANKS[::-1]) and t == 0
    if RANK == 0:  # the other cannot come until this has moved on
        work = dist.all_reduce(torch.ones(500_000), async_op=True)
    else:
        dist.all_reduce(torch.ones(500_000))
    if RANK < 2:
        pair = dist.new_group([1, 0], use_local_synchronization=True)
        assert dist.get_rank(pair) == RANK and (RANK or work.wait())


def check_operands_that_overlap_or_are_dropped():
    whole = torch.full((SIZE, 50_000), RANK + 0.0)
    dist.all_gather_into_tensor(whole, whole[RANK])
    dist.all_to_all_single(whole, whole)
    assert (whole == RANK).all()
    dist.reduce_scatter_tensor(whole[0], whole)
    assert (whole[0] == sum(RANKS)).all()
    work = dist.all_gather_into_tensor(whole, torch.full((50_000,), 7.0), async_op=True)
    assert torch.zeros(50_000).sum() == 0 and work.wait() and (whole == 7).all()
    dist.all_reduce(t := torch.tensor([1j]).conj())
    dist.broadcast(param := nn.Parameter(torch.tensor(RANK + 0.0)), 1)
    assert t == -1j * SIZE and param == 1


def assert_averaged(make, step):
    """That `step(model, x)` leaves DDP with the mean of the ranks' own gradients."""
    torch.manual_seed(0)
    model = DDP(make(), bucket_cap_mb=0)
    twin, x = copy.deepcopy(model.module), torch.full((2, 2), RANK + 1.0, requires_grad=True)
    step(twin, x), step(model, x)
    for own, found in zip(twin.parameters(), model.parameters()):
        if own.grad is not None:
            dist.all_reduce(own.grad, Op.AVG)
        assert_close(found.grad, own.grad, check_stride=True)


@dataclasses.dataclass
class Output:
    y: torch.Tensor


class Wrapping(Branches):
    def forward(self, x, kind):
        return kind(y=super().forward(x, [1, 2], twice=True))


def check_outputs_of_any_class_after_a_reentrant_checkpoint():
    def two_passes(model, x):
        for output in [model(x, Output), model(2 * x, Output)]:
            output.y.sum().backward()

    assert_averaged(Wrapping, two_passes)
    assert_averaged(Wrapping, lambda model, x: model(x, types.SimpleNamespace).y.sum().backward())
    for reentrant in (False, True):
        assert_averaged(
            Branches,
            lambda model, x, r=reentrant: (
                checkpoint(model, x, [0, 1], use_reentrant=r).sum().backward()
            ),
        )


def check_parameters_that_are_frozen_for_one_call():
    def step(model, x):
        first = model(x, [0, 1])
        second = model.requires_grad_(False)(x, [1, 2])
        model.requires_grad_(True)
        (first * second).sum().backward()

    assert_averaged(Branches, step)


def check_a_step_after_a_backward_pass_that_raised():
    def step(model, x):
        (failing := x * 1).register_hook(lambda grad: 1 / 0)
        if RANK:  # the first rank goes on while its buckets are still on their way
            time.sleep(0.05)
        with pytest.raises(ZeroDivisionError):
            model(failing, range(4)).sum().backward()
        model.zero_grad()
        model(x * 3, range(4)).sum().backward()

    assert_averaged(Branches, step)


def check_ranks_that_fall_out_of_step_do_not_mix_their_buckets():
    model = DDP(nn.Sequential(*(nn.Linear(2, 2, bias=False) for _ in range(3))), bucket_cap_mb=0)
    x = torch.ones(2, device=model.device)
    if RANK == 0:  # it skips a batch, as after running out of memory, when one bucket has gone
        handle = model.module[1].weight.register_hook(lambda grad: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            model(x).sum().backward()
        handle.remove()
    with pytest.raises(dist.DistError, match=r"called all_reduce\(bucket 0"):
        model(x).sum().backward()
    if RANK:  # for the bucket that the first rank is still sending
        with pytest.raises(dist.DistError):
            dist.barrier(model._own_group)


def check_tied_half_channels_last_and_autocast_parameters():
    def make():
        model = nn.Sequential(nn.Conv2d(2, 2, 2, padding=1), nn.Linear(2, 2), nn.Linear(2, 2))
        model[2].weight = model[1].weight
        model[2].bias.data = model[2].bias.data.bfloat16()
        model.spread = nn.Buffer(torch.ones(1).expand(3))
        return model.to(memory_format=torch.channels_last)

    def step(model, x):
        with torch.autocast("cpu"):
            y = model(x.view(1, 2, 2, 1))
        y.float().square().sum().backward()

    assert_averaged(make, step)


def check_a_backward_pass_inside_forward_as_libraries_run_it():
    class Manual(Branches):
        def forward(self, x, wrapper):
            loss = super().forward(x, [0, 1]).sum()
            if isinstance(wrapper, DDP):
                assert isinstance(wrapper.reducer, torch._C._distributed_c10d.Reducer)
                wrapper.reducer._rebuild_buckets()
                wrapper.reducer.prepare_for_backward([])
            loss.backward()

    assert_averaged(Manual, lambda model, x: model(x, model))


def check_wrappers_that_are_dropped_give_back_their_groups():
    from rushlight.distributed._groups import _groups

    layer = nn.Linear(1, 1)
    layer.own, before = nn.Buffer(torch.ones(RANK)), len(_groups)
    for _ in range(20):
        DDP(layer, broadcast_buffers=False)(torch.ones(1)).backward()
    assert len(_groups) <= before + 2


def check_a_sharded_optimizer_with_a_scheduler_and_one_parameter():
    params = [nn.Parameter(torch.ones(2)) for _ in range(2)]
    sharded = ZeroRedundancyOptimizer(params[:1], torch.optim.AdamW)
    for param, optimizer in zip(params, (sharded, torch.optim.AdamW(params[1:]))):
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=9)
        for _ in range(4):
            optimizer.zero_grad()
            param.square().sum().backward()
            optimizer.step()
            scheduler.step()
    assert_close(*params)


def check_the_sampler_asks_for_its_rank():
    assert list(DistributedSampler(range(6), shuffle=False)) == list(range(RANK, 6, SIZE))


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        dist.barrier()
        if RANK == 0:
            print(json.dumps(name), flush=True)
dist.destroy_process_group()
