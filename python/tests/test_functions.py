"""Prepared functions, alone and inside SciPy, JAX and PyTorch."""

import numpy as np
import pytest
import qpn
import scipy.optimize

POINT = (0.3, np.array([0.5, 0.8]))


def turned(a, b, library=np):
    return (1 - library.cos(a) * library.cos(b[0] * b[1])) / 2


def test_values_and_gradients(laboratory):
    function = laboratory.function("P(M = 1)")
    value, (by_a, by_b) = function.value_and_grad(*POINT)
    assert value == pytest.approx(turned(*POINT)) == function(*POINT)
    assert by_a == pytest.approx(np.sin(0.3) * np.cos(0.4) / 2)
    np.testing.assert_allclose(by_b, np.cos(0.3) * np.sin(0.4) / 2 * POINT[1][::-1])
    np.testing.assert_allclose(laboratory.function("P(X)", "coin")(0.25), [0.75, 0.25])
    assert laboratory.function("P(X = 1)", "coin").value_and_grad(0) == (0, 1)


def test_mistakes_leave_it_usable(laboratory):
    function = laboratory.function("P(X = 1)", "coin")
    for point in ((2,), (np.nan,), ([0.5],), (), (0.5, 0.5)):
        with pytest.raises(qpn.Error):
            function.value_and_grad(*point)
    for point in ("half", 1j, None):
        with pytest.raises(TypeError):
            function(point)
    assert function(0.5) == 0.5
    with pytest.raises(qpn.Error, match="one real number"):
        laboratory.function("P(X)", "coin").value_and_grad(0.5)
    with pytest.raises(qpn.Error, match="no gradient"):
        laboratory.function("P(M[0] = 1)", "turns").value_and_grad(1, [0.5])


def test_scipy(laboratory):
    energy = laboratory.function("E(M[0] - M[1] + M[2])", "turns", k=3)
    found = scipy.optimize.minimize(energy.value_and_grad, [1, 1, 1], jac=True)
    assert found.fun == pytest.approx(-1)


def test_jax(laboratory):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    ours = laboratory.function("P(M = 1)").to_jax()
    wanted = jax.grad(lambda a, b: turned(a, b, jax.numpy) ** 2, (0, 1))(*POINT)
    gradient = jax.grad(lambda a, b: ours(a, b) ** 2, (0, 1))
    for got in (gradient(*POINT), jax.jit(gradient)(*POINT)):
        np.testing.assert_allclose(np.hstack(got), np.hstack(wanted))
    table = laboratory.function("P(X)", "coin").to_jax((2,))
    np.testing.assert_allclose(jax.vmap(jax.jacrev(table))(np.array([0.2, 0.4])), [[-1, 1]] * 2)


def test_torch(laboratory):
    torch = pytest.importorskip("torch")
    point = [torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in POINT]
    got = torch.autograd.grad(laboratory.function("P(M)").to_torch()(*point)[1] ** 2, point)
    torch.testing.assert_close(got, torch.autograd.grad(turned(*point, torch) ** 2, point))
