"""Prepared queries as functions, for SciPy, JAX and PyTorch."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._result import Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.float64]


def floats_of(value: ArrayLike) -> Floats:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a function takes real numbers, and not {array.dtype}; fix other parameters by name")
    return np.asarray(array, float, order="C")


class Function:
    """A query as a function of a net's parameters, each a real number, a list or a matrix.

    It is prepared at the first call with each list of shapes. Its gradients are exact.
    """

    def __init__(self, model: _core.Model, expression: str, net: str, fixed: dict[str, _core.Argument]) -> None:
        self._model, self._expression, self._net, self._fixed = model, expression, net, fixed
        self._prepared: dict[object, _core.Function] = {}

    def _at(self, arguments: tuple[ArrayLike, ...]) -> tuple[_core.Function, Floats, Any]:
        """The function for these shapes, all the numbers as one point, and the shape or shapes."""
        shapes: object
        if len(arguments) == 1:
            point = floats_of(arguments[0])
            shapes = point.shape
        else:
            arrays = [floats_of(each) for each in arguments]
            point = np.concatenate([np.empty(0), *(array.ravel() for array in arrays)])
            shapes = tuple(array.shape for array in arrays) or None
        prepared = self._prepared.get(shapes)
        if prepared is None:
            start = [_core.Argument.array(np.asarray(each, complex, order="C")) for each in arguments]
            prepared = self._prepared[shapes] = self._model.function(self._expression, self._net, start, self._fixed)
        return prepared, point, shapes

    @staticmethod
    def _split(gradient: Floats, shapes: tuple[tuple[int, ...], ...] | None) -> tuple[Floats, ...]:
        ends = itertools.accumulate(map(math.prod, shapes or ()))
        pairs = zip(shapes or (), ends, strict=True)
        return tuple(gradient[end - math.prod(shape) : end].reshape(shape) for shape, end in pairs)

    def __call__(self, *arguments: ArrayLike) -> Any:
        """The value: a float, or an array for a table, a list or a matrix."""
        prepared, point, _ = self._at(arguments)
        answer = prepared.answer(point)
        return np.array(Result(answer))[()] if answer.shape() or answer.lone_number() is None else answer.lone_number()

    def value_and_grad(self, *arguments: ArrayLike) -> tuple[float, Any]:
        """The value, which must be one real number, and its gradient: a tuple if there are several parameters."""
        prepared, point, shapes = self._at(arguments)
        gradient = np.empty(point.shape)
        value = prepared.value_and_gradient(point, gradient)
        return value, gradient if len(arguments) == 1 else self._split(gradient, shapes)

    def pull_back(self, weights: ArrayLike, *arguments: ArrayLike) -> tuple[Floats, ...]:
        """The gradient of the sum of `weights` times the real values, for each parameter."""
        prepared, point, shapes = self._at(arguments)
        gradient = np.empty(point.shape)
        prepared.pull_back(point, floats_of(weights), gradient)
        return (gradient,) if len(arguments) == 1 else self._split(gradient, shapes)

    def _real(self, *arguments: ArrayLike) -> Floats:
        value = np.asarray(self(*arguments))
        if value.dtype.kind != "f":
            raise TypeError(f"`{self._expression}` is not real; ask for its `re` and `im`")
        return value

    def to_jax(self, shape: tuple[int, ...] = ()) -> Callable[..., Any]:
        """The same function for `jax.grad`, `jax.jit` and `jax.vmap`. It has first derivatives only.

        JAX must know the `shape` of the value before there is one.
        """
        import jax

        def on_host(step: Callable[..., Any], shapes: list[tuple[int, ...]], *arguments: Any) -> Any:
            kind = jax.numpy.result_type(float)
            described: Any = jax.ShapeDtypeStruct
            wanted = [described(each, kind) for each in shapes]

            def typed(*arrays: Any) -> list[Any]:
                return [np.asarray(each, kind) for each in step(*arrays)]

            if not any(isinstance(each, jax.core.Tracer) for each in arguments):
                # A mistake is then raised as itself, and not as a failure inside XLA.
                return [jax.numpy.asarray(each) for each in typed(*arguments)]
            return jax.pure_callback(typed, wanted, *arguments, vmap_method="sequential")

        def value(*arguments: Any) -> Any:
            return on_host(lambda *arrays: [self._real(*arrays)], [shape], *arguments)[0]

        def backward(arguments: tuple[Any, ...], weights: Any) -> tuple[Any, ...]:
            return tuple(on_host(self.pull_back, [each.shape for each in arguments], weights, *arguments))

        query = jax.custom_vjp(value)
        query.defvjp(lambda *arguments: (value(*arguments), arguments), backward)
        return lambda *arguments: query(*(jax.numpy.asarray(each, float) for each in arguments))

    def to_torch(self) -> Callable[..., Any]:
        """The same function on tensors, for PyTorch's autograd. It has first derivatives only."""
        import torch

        def arrays_of(tensors: Any) -> list[Floats]:
            return [tensor.detach().cpu().double().numpy() for tensor in tensors]

        def forward(context: Any, *tensors: Any) -> Any:
            context.save_for_backward(*tensors)
            kind = torch.float64 if not tensors[0].is_floating_point() else tensors[0].dtype
            return torch.as_tensor(self._real(*arrays_of(tensors)), dtype=kind, device=tensors[0].device)

        def backward(context: Any, weights: Any) -> tuple[Any, ...]:
            tensors = context.saved_tensors
            gradients = self.pull_back(*arrays_of([weights, *tensors]))
            return tuple(torch.as_tensor(each).to(tensor) for each, tensor in zip(gradients, tensors, strict=True))

        steps = {"forward": forward, "backward": torch.autograd.function.once_differentiable(backward)}
        query: Any = type(
            "Query", (torch.autograd.Function,), {name: staticmethod(step) for name, step in steps.items()}
        )
        return lambda *arguments: query.apply(
            *(each if torch.is_tensor(each) else torch.as_tensor(floats_of(each)) for each in arguments)
        )
