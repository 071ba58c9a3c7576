"""Aer's noise as a noise model of ours. Aer shows its errors only in private members."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit.circuit import Gate, QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Kraus, Operator
from qiskit.transpiler import PassManager

from ._model import literal

if TYPE_CHECKING:
    from numpy.typing import NDArray

STANDARD = {*get_standard_gate_name_mapping()}


def operators_of(operation: Any) -> list[Any]:
    if operation.name == "reset":
        return [np.array([[1, 0], [0, 0]]), np.array([[0, 1], [0, 0]])]
    return list(operation.params) if operation.name == "kraus" else [Operator(operation).data]


def kraus_operators(error: Any) -> list[NDArray[Any]]:
    """Those of each term of the mixture apart, so that a rare term keeps its digits."""
    if isinstance(error, Kraus):
        return list(error.data)
    error = error.to_quantum_error() if hasattr(error, "to_quantum_error") else error
    operators = []
    for circuit, probability in zip(error.circuits, error.probabilities, strict=True):
        products = [np.eye(2**error.num_qubits)]
        for step in circuit.data:
            own = operators_of(step.operation)
            qubits = [circuit.find_bit(qubit).index for qubit in step.qubits]
            products = [Operator(each).compose(Operator(one), qubits).data for each in products for one in own]
        operators += [np.sqrt(probability) * each for each in products]
    return operators


def kraus_box(error: Any) -> str:
    width = error.num_qubits
    # Its first qubit varies fastest, and ours slowest.
    operators = np.array([Operator(each).reverse_qargs().data for each in kraus_operators(error)])
    return (
        f"noisy_in[0..{width}] |- noisy_out[0..{width}] where noisy_in, noisy_out : qubit = kraus {literal(operators)}"
    )


def readout_box(error: Any) -> str:
    if error.number_of_qubits != 1:
        raise ValueError("a readout error that is correlated between qubits cannot be converted")
    return f"Held |- Read where Held, Read : bit = cpt {literal(np.asarray(error.probabilities))}[Held]"


class AerNoise:
    """The errors of a noise model, if there is one, and those that stand in a circuit."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._noisy = set() if model is None else set(model.noise_instructions)
        # For each name in the prepared circuit: the name that Aer knows its noise by, and its width.
        self._known_as: dict[str, tuple[str, int]] = {}
        # The errors that gates of the prepared circuit stand for.
        self.channels: dict[str, Any] = {}

    def prepared(self, circuit: Any) -> Any:
        """The circuit with a gate of its own for each operation whose noise its exported name would not tell."""
        if self._model is not None and self._model._custom_noise_passes:
            circuit = PassManager(self._model._custom_noise_passes).run(circuit)
        return self._renamed(circuit)

    def _renamed(self, circuit: Any) -> Any:
        copy = circuit.copy_empty_like()
        for step in circuit.data:
            copy._append(step.replace(operation=self._stand_in(step.operation)))
        return copy

    def _stand_in(self, operation: Any) -> Any:
        if blocks := getattr(operation, "blocks", None):
            return operation.replace_blocks(map(self._renamed, blocks))
        name, label = operation.name, getattr(operation, "label", None) or operation.name
        inner = QuantumCircuit(operation.num_qubits, name=f"noisy_{len(self._known_as)}_{len(self.channels)}")
        if name in ("kraus", "quantum_channel"):
            self.channels[inner.name] = Kraus(operation.params) if name == "kraus" else operation._quantum_error
            return inner.to_gate()
        if (label == name and name in STANDARD) or self._noisy.isdisjoint((name, label)):
            self._known_as[name] = (name, operation.num_qubits)
            return operation
        if not isinstance(operation, Gate):
            raise TypeError(f"Aer chooses noise by a label, and `{label}` on a `{name}` cannot be converted")
        inner.append(operation, inner.qubits)
        self._known_as[inner.name] = (label, operation.num_qubits)
        return inner.to_gate()

    def _errors(self, label: str) -> Iterator[tuple[tuple[int, ...], Any]]:
        if label in self._noisy:
            if label in self._model._default_quantum_errors:
                yield (), self._model._default_quantum_errors[label]
            yield from self._model._local_quantum_errors.get(label, {}).items()

    def _rules(self, qubit_count: int) -> Iterator[tuple[str, tuple[int, ...], str]]:
        """A gate, its qubits or none for all, and the text of its channel."""
        yield from ((gate, (), kraus_box(error)) for gate, error in self.channels.items())
        for gate, (label, width) in self._known_as.items():
            for qubits, error in self._errors(label):
                if error.num_qubits != width:
                    raise ValueError(f"`{label}` acts on {width} qubits, but its error on {error.num_qubits}")
                if all(qubit < qubit_count for qubit in qubits):
                    yield gate, qubits, kraus_box(error)
        if self._model is not None and "measure" in self._known_as:
            for qubits, error in {(): self._model._default_readout_error, **self._model._local_readout_errors}.items():
                if error is not None and all(qubit < qubit_count for qubit in qubits):
                    yield "measure", qubits, readout_box(error)

    def program(self, qasm: str, qubit_count: int) -> str:
        """The rules that bear on the prepared circuit, given its exported text."""
        boxes: dict[str, str] = {}
        rules = {}
        for gate, qubits, box in self._rules(qubit_count):
            place = f"{gate} on {', '.join(map(str, qubits))}" if qubits else gate
            rules[place, box.startswith("Held")] = boxes.setdefault(box, f"error_{len(boxes)}")
        # A gate that Aer knows is one gate, though the exported file spells it out in others that may be noisy.
        for gate in re.findall(r"(?m)^gate (\w+)", qasm):
            name = gate if gate in self._known_as else re.sub(r"_\d+$", "", gate)
            if name in self._known_as and (name in STANDARD or name == "unitary" or self._known_as[name][0] != name):
                rules.setdefault((gate, False), "id")
        declarations = "".join(f"box {name} : {box};\n" for box, name in boxes.items())
        lines = "".join(f"  {place} : {channel};\n" for (place, _), channel in rules.items())
        return f"import std.gates;\n{declarations}noise aer {{\n{lines}}}\n"
