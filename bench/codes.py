"""Times samples of surface codes beside Stim, and decodes the same shots exactly and with PyMatching."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pymatching
import stim
from timing import best_run


def surface_code(distance: int, p: float) -> stim.Circuit:
    return stim.Circuit.generated(
        "surface_code:rotated_memory_z",
        distance=distance,
        rounds=distance,
        after_clifford_depolarization=p,
        before_round_data_depolarization=p,
        before_measure_flip_probability=p,
        after_reset_flip_probability=p,
    )


def race_samples(folder: Path, distance: int, shots: int) -> None:
    circuit, path = surface_code(distance, 0.001), folder / "code.stim"
    circuit.to_file(path)
    query = f"sample({shots}; D[0..{circuit.num_detectors}], L[0])"
    own = best_run([str(path), "-q", query, "-o", str(folder / "own.b8")]).seconds
    start = time.process_time()
    sampler = stim.Circuit.from_file(path).compile_detector_sampler()
    sampler.sample_write(shots, filepath=str(folder / "peer.b8"), format="b8", append_observables=True)
    peer = time.process_time() - start
    print(f"distance {distance}, {shots} samples: qpnc {own:.2f} s, Stim {peer:.2f} s, {peer / own:.1f} times")


def compare_decoders(folder: Path, p: float, shots: int) -> None:
    circuit, path, records = surface_code(3, p), folder / "code.stim", folder / "shots.csv"
    circuit.to_file(path)
    events, flips = circuit.compile_detector_sampler(seed=1).sample(shots, separate_observables=True)
    header = ",".join(f"D[{i}]" for i in range(circuit.num_detectors))
    np.savetxt(records, events, fmt="%d", delimiter=",", header=header, comments="")
    run = best_run([str(path), "--data", str(records), "-q", "P(L[0] = 1 | record)", "-o", str(folder / "p.npy")])
    exact = np.sum((np.load(folder / "p.npy").reshape(-1) > 0.5) != flips[:, 0])
    matching = pymatching.Matching.from_detector_error_model(circuit.detector_error_model(decompose_errors=True))
    matched = np.sum(matching.decode_batch(events) != flips)
    rate = best_run([str(path), "-q", "bayes_error(L[0] | D[0..24])", "--format", "json"])
    print(
        f"distance 3, p = {p}, {shots} shots: {exact} logical errors in {run.seconds:.2f} s, PyMatching {matched};",
        f"the exact rate is {json.loads(rate.output)['results'][0]['values'][0]:.6g}, in {rate.seconds:.2f} s",
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for distance, shots in ((5, 4_000_000), (11, 500_000), (25, 50_000)):
            race_samples(Path(folder), distance, shots)
        compare_decoders(Path(folder), 0.003, 200_000)


if __name__ == "__main__":
    main()
