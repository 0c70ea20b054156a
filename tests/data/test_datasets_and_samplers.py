import pytest

import rushlight as torch
from rushlight.utils import data


def test_joined_datasets_index_into_their_parts():
    joined = data.ConcatDataset([[0, 1], [], [2, 3, 4]]) + [5]  # noqa: RUF005
    assert list(joined) == [0, 1, 2, 3, 4, 5]
    assert [joined[-1], joined[-6], len(joined)] == [5, 0, 6]
    with pytest.raises(ValueError, match="should not exceed dataset length"):
        joined[-7]


def test_stacked_datasets_give_tuples_or_dicts():
    backwards = data.Subset("abc", [2, 1, 0])
    assert data.StackDataset(range(3), backwards).__getitems__([0, 2]) == [(0, "c"), (2, "a")]
    assert data.StackDataset(n=range(3), s=backwards)[1] == {"n": 1, "s": "b"}


@pytest.mark.parametrize(
    ("base", "arguments"), [(data.Subset, (range(9), [4, 5])), (data.StackDataset, ([4, 5],))]
)
def test_a_subclass_that_overrides_only_getitem_is_not_bypassed(base, arguments):
    class Labelled(base):
        def __getitem__(self, index):
            return f"sample {index}"

    assert list(data.DataLoader(Labelled(*arguments), 2)) == [["sample 0", "sample 1"]]


def test_streams_chain_and_batch():
    class Upto(data.IterableDataset):
        def __init__(self, end):
            self.end = end

        def __iter__(self):
            return iter(range(self.end))

        def __len__(self):
            return self.end

    for drop_last, expected in [(False, [[0, 1], [2, 0], [1]]), (True, [[0, 1], [2, 0]])]:
        loader = data.DataLoader(Upto(3) + Upto(2), 2, drop_last=drop_last)
        assert len(loader) == len(expected)
        assert [batch.tolist() for batch in loader] == expected


@pytest.mark.parametrize(
    ("lengths", "sizes"),
    [([7, 4], [7, 4]), ([0.5, 0.5], [6, 5]), ([0.3, 0.3, 0.4], [4, 3, 4]), ([0.1] * 10, None)],
)
def test_random_split_deals_out_every_sample_once(lengths, sizes):
    parts = data.random_split(range(11), lengths)
    assert [len(part) for part in parts] == (sizes or [2] + [1] * 9)
    assert sorted(sample for part in parts for sample in part) == list(range(11))


@pytest.mark.parametrize(("length", "drop_last", "each"), [(10, 0, 4), (10, 1, 3), (1, 0, 1)])
def test_distributed_samplers_get_equal_shares_of_one_order(length, drop_last, each):
    samplers = [data.DistributedSampler(range(length), 3, r, drop_last=drop_last) for r in range(3)]
    shares = [list(sampler) for sampler in samplers]
    assert [len(share) for share in shares] == [len(samplers[0])] * 3 == [each] * 3
    assert len({index for share in shares for index in share}) == min(length, 3 * each)


def test_shuffling_ignores_the_default_device():
    with torch.device("meta"):
        assert sorted(data.RandomSampler(range(5))) == [0, 1, 2, 3, 4]


STREAM = data.ChainDataset([])
REFUSED = [
    (lambda: data.TensorDataset(torch.ones(2), torch.ones(3)), AssertionError, r"\[2, 3\]"),
    (lambda: data.TensorDataset(torch.ones(2).numpy()), TypeError, "not ndarray"),
    (lambda: data.StackDataset([1], [1, 2]), ValueError, "Size mismatch"),
    (lambda: data.ConcatDataset([STREAM]), AssertionError, "IterableDataset"),
    (lambda: list(data.ChainDataset([[1]])), AssertionError, "only supports IterableDataset"),
    (lambda: data.random_split(range(5), [3, 3]), ValueError, "Sum of input lengths"),
    (lambda: data.random_split(range(5), [7, -2]), ValueError, "negative"),
    (lambda: data.random_split(range(5), [1.5, -0.5]), ValueError, "between 0 and 1"),
    (lambda: data.WeightedRandomSampler([[1.0]], 1), ValueError, "1d"),
    (lambda: data.DistributedSampler([1]), ValueError, "init_process_group"),
    (lambda: data.DistributedSampler([1], 2, 2), ValueError, "Invalid rank"),
    (lambda: data.DataLoader([], shuffle=True), ValueError, "num_samples=0"),
    (lambda: data.DataLoader([1], 0), ValueError, "batch_size"),
    (lambda: data.DataLoader([1], None, drop_last=True), ValueError, "drop_last"),
    (lambda: data.DataLoader([1], 2, batch_sampler=[[0]]), ValueError, "mutually exclusive"),
    (lambda: data.DataLoader([1], shuffle=True, sampler=[0]), ValueError, "mutually exclusive"),
    (lambda: data.DataLoader(STREAM, shuffle=True), ValueError, "unspecified shuffle"),
    (lambda: data.DataLoader([1], num_workers=-1), ValueError, "num_workers"),
    (lambda: data.DataLoader([1], timeout=float("nan")), ValueError, "timeout"),
    (lambda: data.DataLoader([1], prefetch_factor=2), ValueError, "prefetch_factor"),
    (lambda: data.DataLoader([1], num_workers=1, prefetch_factor=0), ValueError, "prefetch"),
    (lambda: data.DataLoader([1], persistent_workers=True), ValueError, "needs num_workers"),
    (lambda: data.DataLoader([1], num_workers=1, multiprocessing_context="x"), ValueError, "start"),
    (lambda: setattr(data.DataLoader([1]), "batch_size", 2), ValueError, "should not be set"),
]


@pytest.mark.parametrize(("call", "error", "phrase"), REFUSED)
def test_bad_arguments_are_refused(call, error, phrase):
    with pytest.raises(error, match=phrase):
        call()
