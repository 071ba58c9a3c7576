"""Takes the gradients of one case, read as JSON from standard input, with PennyLane's lightning.qubit or qNetVO.

It prints the CPU seconds of all the points, after one that is not counted, and the last gradient.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import pennylane as qml
from pennylane import numpy as np

Case = dict[str, Any]
Gradient = Callable[[Any], Any]


def ising(case: Case) -> Gradient:
    """The device is called directly, which spares the time of a QNode and of autograd."""
    qubits = case["qubits"]
    device = qml.device("lightning.qubit", wires=qubits)
    config = qml.devices.ExecutionConfig(gradient_method="adjoint")
    terms = [qml.Z(i) @ qml.Z(i + 1) for i in range(qubits - 1)] + [qml.X(i) for i in range(qubits)]
    energy = qml.Hamiltonian([1.0] * (qubits - 1) + [0.7] * qubits, terms)

    def gradient(angles: Any) -> Any:
        gates = []
        for layer in angles.unwrap().reshape(-1, qubits, 2):
            for i, (first, second) in enumerate(layer):
                gates += [qml.RY(first, i), qml.RZ(second, i)]
            gates += [qml.CZ([i, i + 1]) for i in range(qubits - 1)]
        script = qml.tape.QuantumScript(gates, [qml.expval(energy)], trainable_params=list(range(len(angles))))
        return device.compute_derivatives(script, config)

    return gradient


def entangle(angles: Any, wires: list[int]) -> None:
    qml.RY(angles[0], wires[0])
    qml.CNOT(wires)


def chsh(_case: Case) -> Gradient:
    import qnetvo

    parties = [qnetvo.MeasureNode(2, 2, [wire], qnetvo.local_RY, 1) for wire in range(2)]
    cost = qnetvo.chsh_inequality_cost_fn(qnetvo.NetworkAnsatz([qnetvo.PrepareNode(1, [0, 1], entangle, 1)], parties))
    gradient: Gradient = qml.grad(lambda angles: -cost(*angles))
    return gradient


def triangle(_case: Case) -> Gradient:
    import qnetvo

    def measure(angles: Any, wires: list[int]) -> None:
        qml.RY(angles[0], wires[1])
        entangle(angles[1:], wires)
        qml.RY(angles[2], wires[0])

    sources = [qnetvo.PrepareNode(1, [2 * i, 2 * i + 1], entangle, 1) for i in range(3)]
    parties = [qnetvo.MeasureNode(1, 4, [2 * i + 1, (2 * i + 2) % 6], measure, 3) for i in range(3)]
    probabilities = qnetvo.joint_probs_qnode(qnetvo.NetworkAnsatz(sources, parties))
    gradient: Gradient = qml.grad(lambda angles: np.sum(probabilities(angles) ** 2))
    return gradient


def main() -> None:
    case = json.load(sys.stdin)
    gradient = {"ising": ising, "chsh": chsh, "triangle": triangle}[case["model"]](case)
    points = [np.sin(1.0 + k + np.arange(case["angles"]) ** 2) for k in range(case["points"])]
    points = [np.array(point, requires_grad=True) for point in points]
    gradient(points[0])
    start = time.process_time()
    found = [gradient(point) for point in points]
    print(json.dumps([time.process_time() - start, [float(number) for number in found[-1]]]))


if __name__ == "__main__":
    main()
