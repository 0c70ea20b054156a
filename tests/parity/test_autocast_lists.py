"""Under autocast, each function gives the dtype that it gives in PyTorch."""

import numpy as np
import pytest
import torch
from op_table import values

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore")
# `a` is float32 and `b` is in the lower precision. Both are 4 by 4.
CALLS = """
a @ a; a @ b; b.mm(a); a[0] @ a; m.addmm(a, b, a); m.bmm(a[None], b[None]); a.double() @ a.double()
m.baddbmm(a, a[None], b[None]); m.addbmm(a, a[None], a[None]); F.linear(a, b, a[0]); m.mv(a, a[0])
m.mm(a, a, out=m.empty(4, 4)); a.clone().addmm_(a, a); m.dot(a[0], a[0]); m.outer(a[0], a[0])
m.einsum("ij,jk", a, b); m.einsum("ij,ij->ij", a, a); m.einsum("ij->j", a); m.tensordot(a, a, 1)
m.inner(a, a); m.linalg.multi_dot([a, a, a]); m.linalg.vecdot(a, b); m.linalg.matmul(a, a)
F.bilinear(a, a, a.expand(2, 4, 4)); F.prelu(a, b[0])
F.conv1d(a, b[..., None]); F.conv2d(b[None], a[None, None]); F.conv_transpose1d(a, a[..., None])
F.scaled_dot_product_attention(a[None], b[None], a[None], a); a + b; b.sum(); b.softmax(0); b.exp()
b.prod(); b.trace(); m.cdist(b, b); b.quantile(0.5); m.polar(b, b); m.fft.rfft(b); b.inverse()
m.linalg.svd(b).S; m.linalg.solve(b, a); m.linalg.qr(b).R; m.linalg.eigvalsh(b); b.pinverse()
F.mse_loss(b, a); F.l1_loss(b, b); F.cross_entropy(b, m.arange(4)); F.nll_loss(b, m.arange(4))
F.binary_cross_entropy_with_logits(b, a); F.kl_div(b, b); F.huber_loss(b, b); F.smooth_l1_loss(b, b)
F.pad(b, (1, 1), "reflect"); F.pad(b, (1, 1), mode="replicate"); F.pad(b, (1, 1))
F.max_pool3d(b[None, None], 1); F.avg_pool3d(b[None, None], 1); F.max_pool2d(b[None], 2)
F.grid_sample(b[None, None], b.view(1, 2, 4, 2)); F.interpolate(a[None, None], 6, mode="bilinear")
m.cat([a, b]); m.stack([b, b]); b.index_copy(0, m.arange(4), a); F.layer_norm(b, (4,), a[0], a[1])
F.layer_norm(a, (4,)); F.batch_norm(b, None, None, a[0], a[1], True); F.group_norm(b, 2, a[0], a[1])
F.rms_norm(b, (4,), b[0]); F.embedding(m.arange(2), a); F.gelu(b); F.cosine_similarity(a, b)
nn.Linear(4, 3)(a); nn.MultiheadAttention(4, 2)(a, a, a)[0]; nn.GRUCell(4, 3)(a)
nn.TransformerEncoderLayer(4, 2, 8, 0.0)(a); nn.BatchNorm1d(4)(b)
m.vmap(m.matmul)(a, b); m.func.grad(lambda w: (w @ a).sum())(a); m.func.jvp(a.mm, (a,), (a,))[1]
"""
DATA = np.random.default_rng(0).uniform(0.1, 0.9, (2, 4, 4)) + np.eye(4)


@pytest.mark.parametrize("call", [c.strip() for c in CALLS.replace("\n", ";").split(";") if c])
def test_results_have_pytorchs_dtype(call):
    def run(m, dtype):
        m.manual_seed(0)
        a, b = m.tensor(DATA[0]).float(), m.tensor(DATA[1]).to(dtype)
        with m.autocast("cpu", dtype):
            return eval(call, {"m": m, "nn": m.nn, "F": m.nn.functional, "a": a, "b": b})

    got, want = (run(m, m.bfloat16) for m in (rushlight, torch))
    assert str(got.dtype) == str(want.dtype)
    np.testing.assert_allclose(values(got), values(want), rtol=0.05, atol=0.05)
