"""Other libraries' objects as models. Each goes through a format that the command reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ._model import Model, Options, opened

if TYPE_CHECKING:
    from numpy.typing import NDArray


def require(value: object, kind: type, name: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"expected {name}, and not {type(value).__name__}")


def from_pyagrum(network: Any, **options: Unpack[Options]) -> Model:
    """A `pyagrum.BayesNet` as a model whose one net has its variables as outputs."""
    from xml.sax.saxutils import escape

    import pyagrum

    require(network, pyagrum.BayesNet, "a pyagrum.BayesNet")

    def tagged(tag: str, *contents: str) -> str:
        return "".join(f"<{tag}>{escape(content)}</{tag}>" for content in contents)

    variables, tables = "", ""
    for node in sorted(network.nodes()):
        variable, table = network.variable(node), network.cpt(node)
        variables += f"<VARIABLE>{tagged('NAME', variable.name())}{tagged('OUTCOME', *variable.labels())}</VARIABLE>\n"
        # A table's first name is its own, and varies fastest.
        names = tagged("FOR", variable.name()) + tagged("GIVEN", *reversed(table.names[1:]))
        numbers = " ".join(map(repr, table.toarray().ravel().tolist()))
        tables += f"<DEFINITION>{names}{tagged('TABLE', numbers)}</DEFINITION>\n"
    text = f'<BIF VERSION="0.3"><NETWORK>\n{variables}{tables}</NETWORK></BIF>'
    return opened("network.xmlbif", {"network.xmlbif": text}, options)


def literal(array: NDArray[Any]) -> str:
    if array.ndim > 0:
        return f"[{', '.join(map(literal, array))}]"
    number = complex(array)
    return f"{number.real!r}{number.imag:+.17g}i" if number.imag else repr(number.real)


def kraus_box(name: str, error: Any) -> str:
    from qiskit.quantum_info import Choi

    # Qiskit's own Kraus operators leave out weights below 1e-8.
    weights, vectors = np.linalg.eigh(Choi(error.to_quantumchannel()).data)
    kept, side = weights > 1e-15, 2**error.num_qubits
    # Its first qubit varies fastest and ours slowest, and its inputs come before its outputs: all axes turn round.
    bits = (vectors[:, kept] * np.sqrt(weights[kept])).reshape(*[2] * (2 * error.num_qubits), -1)
    operators = bits.T.reshape(-1, side, side)
    sequent = f"noisy_in[0..{error.num_qubits}] |- noisy_out[0..{error.num_qubits}] where noisy_in, noisy_out : qubit"
    return f"box {name} : {sequent} = kraus {literal(operators)};\n"


def readout_box(name: str, error: Any) -> str:
    if error.number_of_qubits != 1:
        raise ValueError("a readout error that is correlated between qubits cannot be converted")
    rows = literal(np.asarray(error.probabilities))
    return f"box {name} : Held |- Read where Held, Read : bit = cpt {rows}[Held];\n"


def operations_of(circuit: Any) -> Iterator[Any]:
    for instruction in circuit.data:
        yield instruction.operation
        for block in getattr(instruction.operation, "blocks", ()):
            yield from operations_of(block)


def noise_program(model: Any, circuit: Any, qasm: str) -> str:
    """The rules of an Aer noise model that bear on a circuit. Aer shows its errors only in private members."""
    from qiskit.circuit.library import get_standard_gate_name_mapping

    operations = list(operations_of(circuit))
    used = {operation.name for operation in operations}
    if model._custom_noise_passes and "delay" in used:
        raise ValueError(
            "this noise model relaxes qubits during delays by a transpiler pass, which cannot be converted"
        )
    for operation in operations:
        if operation.label not in (None, operation.name) and {operation.label, operation.name} & {
            *model.noise_instructions
        }:
            raise ValueError(
                f"Aer chooses the noise of a gate by its label, and `{operation.label}` cannot be converted"
            )

    errors: list[tuple[str, tuple[int, ...], Any, Callable[[str, Any], str]]]
    errors = [(gate, (), error, kraus_box) for gate, error in model._default_quantum_errors.items()]
    for gate, local in model._local_quantum_errors.items():
        errors += [(gate, qubits, error, kraus_box) for qubits, error in local.items()]
    if model._default_readout_error is not None:
        errors.append(("measure", (), model._default_readout_error, readout_box))
    errors += [("measure", qubits, error, readout_box) for qubits, error in model._local_readout_errors.items()]

    boxes, rules = "", ""
    for number, (gate, qubits, error, box) in enumerate(errors):
        if gate in used and all(qubit < circuit.num_qubits for qubit in qubits):
            boxes += box(f"error_{number}", error)
            rules += f"  {gate}{' on ' if qubits else ''}{', '.join(map(str, qubits))} : error_{number};\n"
    # A gate that Aer knows is one gate, though the exported file spells it out in others that may be noisy.
    native = {*get_standard_gate_name_mapping(), "unitary"}
    for gate in re.findall(r"(?m)^gate (\w+)", qasm):
        known_as = gate if gate in used else re.sub(r"_\d+$", "", gate)
        if known_as in native & used and gate not in model._default_quantum_errors:
            if known_as != gate and known_as in model.noise_instructions:
                raise ValueError(
                    f"the noise of `{known_as}` cannot be converted, as Qiskit exports it under several names"
                )
            rules += f"  {gate} : id;\n"
    return f"import std.gates;\n{boxes}noise aer {{\n{rules}}}\n"


def from_qiskit(circuit: Any, noise_model: Any = None, **options: Unpack[Options]) -> Model:
    """A `QuantumCircuit`, with an Aer `NoiseModel` if one is given, as a model whose one net is `circuit`.

    Its names are the circuit's registers. The net's parameters are `circuit.parameters`, in order or as one list.
    """
    from qiskit import QuantumCircuit, qasm3

    require(circuit, QuantumCircuit, "a qiskit.QuantumCircuit")
    files = {"circuit.qasm": qasm3.dumps(circuit, disable_constants=True)}
    if noise_model is not None:
        from qiskit_aer.noise import NoiseModel

        require(noise_model, NoiseModel, "a qiskit_aer.noise.NoiseModel")
        if options.get("noise"):
            raise TypeError("give a noise model or `noise`, and not both")
        files["aer.qpn"] = noise_program(noise_model, circuit, files["circuit.qasm"])
        options["noise"] = "aer.qpn"
    return opened("circuit.qasm", files, options)


def stim_lines(circuit: Any) -> Iterator[str]:
    """Stim's own text has only six digits of each probability."""
    for step in circuit:
        if step.name == "REPEAT":
            yield from (f"REPEAT {step.repeat_count} {{", *stim_lines(step.body_copy()), "}")
            continue
        arguments = ", ".join(map(repr, step.gate_args_copy()))
        targets = re.sub(r"^\w+(\[[^]]*\])?(\([^)]*\))?", "", str(step))
        yield f"{step.name}({arguments}){targets}" if arguments else step.name + targets


def from_stim(circuit: Any, **options: Unpack[Options]) -> Model:
    """A `stim.Circuit` or `stim.DetectorErrorModel` as a model whose net has the outputs `M[k]`, `D[i]` and `L[j]`."""
    import stim

    if isinstance(circuit, stim.DetectorErrorModel):
        return opened("errors.dem", {"errors.dem": str(circuit)}, options)
    require(circuit, stim.Circuit, "a stim.Circuit or a stim.DetectorErrorModel")
    return opened("circuit.stim", {"circuit.stim": "\n".join(stim_lines(circuit))}, options)
