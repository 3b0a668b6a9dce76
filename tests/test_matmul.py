import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import untrained

from nmtkit.models.matmul import int16_is_available, int16_matmuls, matmul

pytestmark = pytest.mark.skipif(not int16_is_available(), reason="needs AVX2 and the engine")
SIZES = st.sampled_from([1, 2, 7, 16, 17, 45, 401])


@given(SIZES, SIZES, SIZES, st.tuples(*[st.booleans()] * 4))
def test_int16_products_are_close_in_any_layout(rows, depth, columns, choices):
    *transposed, accumulate, worst_case = choices
    torch.manual_seed(0)
    draw = torch.ones if worst_case else torch.randn  # equal lines have the largest sums
    a, b = draw(rows, depth) * 10 ** (3 * torch.randn(rows, 1)), draw(depth, columns)
    a, b = (x.T.contiguous().T if flip else x for x, flip in zip((a, b), transposed, strict=True))
    with int16_matmuls():
        found = matmul(a, b, a @ b) / 2 if accumulate else matmul(a, b)
    assert ((found - a @ b).abs() <= 5e-4 * a.norm(dim=1, keepdim=True) * b.norm(dim=0)).all()


@pytest.mark.parametrize("transposed", [False, True])
def test_zeros_stay_zero_and_nan_stays_nan(transposed):
    a = torch.tensor([[0.0, 0, 0], [1, torch.nan, 2], [1, torch.inf, 2]])
    with int16_matmuls():
        found = matmul(a.T.contiguous().T if transposed else a, torch.ones(3, 1))[:, 0]
    assert (found[0], found[1:].isfinite().any()) == (0, False)


def test_a_network_has_the_same_gradients(tmp_path):
    _, network = untrained(tmp_path, activation="gelu")
    batch = {"source": torch.randint(4, 12, (9, 7)), "target": torch.randint(4, 12, (9, 5))}

    def gradients(enabled):
        with int16_matmuls(enabled):
            return torch.autograd.grad(network(batch, 0.1).objective, list(network.parameters()))

    errors = [(a - b).norm() / b.norm() for a, b in zip(gradients(True), gradients(False), strict=True)]
    assert 0 < max(errors) < 2e-3
