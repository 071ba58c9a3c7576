#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/bit_sampler.hpp"
#include "engine/precision/errors.hpp"
#include "engine/prepared/observable.hpp"
#include "engine/weights.hpp"
#include "qbn/qbn.hpp"
#include "qbn/table.hpp"
#include "tensor/settings.hpp"

namespace qpn {

/// A matrix, times 2^exponent.
struct ScaledMatrix {
  Matrix matrix;
  std::int64_t exponent = 0;
};

/// What a query assumes. Each classical input of the net, and each intervened name, is either observed
/// or open, and weighs 1 for each of its values.
struct Question {
  struct Observation {
    NameId name;
    std::uint32_t value;
  };
  struct Likelihood {
    NameId name;
    /// They may be negative only for `joint`, which then gives a mean times the probability of the evidence.
    std::vector<double> weights;
  };

  /// More classical names, numbered after the net's, and the deterministic nodes that compute them, in
  /// causal order. Events and expectations are asked through these. Its `inputs` and `outputs` are unused.
  Qbn derived;
  /// A name may be observed twice, or be open as well.
  std::vector<Observation> observed;
  std::vector<Likelihood> likelihoods;
  /// Their producers still run, but all readers see a free input instead.
  std::vector<NameId> intervened;

  /// The same, observing only inputs and intervened names, which is no evidence.
  [[nodiscard]] Question without_evidence(const Qbn& net) const;

  /// Of a name of the net, or a derived one.
  [[nodiscard]] std::uint32_t size_of(const Qbn& net, NameId name) const {
    const std::size_t own = net.names.size();
    return (index(name) < own ? net.names[index(name)] : derived.names[index(name) - own]).sort.size();
  }
};

/// In these answers, an `evidence` of zero means that the conditions are impossible; the rest is empty.
struct Marginals {
  Weight evidence;
  std::vector<std::vector<Weight>> posteriors;
};
struct Explanation {
  Weight evidence;
  std::vector<std::uint32_t> values;
  /// Of these values together with the evidence.
  Weight joint;
};
struct Samples {
  Weight evidence;
  /// One sample after another.
  std::vector<std::uint32_t> values;
};

/// Weights as doubles give them.
struct Estimate {
  std::vector<Weight> weights;
  ErrorBound bound;
  /// Empty, or for each weight an error that was measured, and is often far below the bound.
  std::vector<Weight> measured;

  [[nodiscard]] Weight error(std::size_t at) const {
    return measured.empty() ? bound.of(weights[at]) : std::min(bound.of(weights[at]), measured[at]);
  }
};

/// Probabilities that are all to be multiplied by 2^exponent.
struct ParityTable {
  std::vector<double> weights;
  std::int64_t exponent = 0;
};

/// The digits of each entry that a caller needs: six or an error; six where they can be had; or, where only
/// the large entries matter, whatever one contraction gives.
enum class Digits : std::uint8_t { six, most, any };

/// How the quantum part of a net is contracted. docs/engine.md describes each way.
enum class Method : std::uint8_t { cheapest, real, amplitudes, doubled, branches, components, stabilizer };

/// Answers questions exactly, keeping plans and converted tables from one to the next. Each number has six
/// digits right or is exactly zero, or else there is an `imprecise` error. Quantum names that are not asked
/// for are traced out. `open` names are classical and distinct, and results count their values with the last
/// name varying fastest.
class Engine {
 public:
  explicit Engine(tensor::Settings settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  tensor::Settings& settings();
  /// For comparing the methods: uses this one wherever it applies, though another be cheaper.
  void insist_on(Method method);
  [[nodiscard]] Method method() const;

  /// For each value of `open`, its probability together with the evidence.
  std::vector<Weight> joint(const Qbn& net, const Question& question, std::span<const NameId> open);

  /// The same for a caller that needs the digits of some function of them: quickly with their errors, or in
  /// 256 bits for `settle`.
  Estimate estimate_joint(const Qbn& net, const Question& question, std::span<const NameId> open,
                          bool measures = false);
  std::optional<std::vector<BigFloat>> big_joint(const Qbn& net, const Question& question,
                                                 std::span<const NameId> open, const Widening& widening);

  /// For each value of `open`, the Q-factor's matrix over `quantum_in` and then `quantum_out`.
  /// `quantum_in` is all of the net's quantum inputs, less any that no box reads and that are in neither
  /// list, which are ignored. A name in both lists is an identity channel.
  std::vector<ScaledMatrix> operators(const Qbn& net, const Question& question, std::span<const NameId> open,
                                      std::span<const NameId> quantum_in, std::span<const NameId> quantum_out,
                                      Digits digits = Digits::six);
  /// In 256 bits, for states: the real and the imaginary part of each entry of each matrix, by rows.
  std::optional<std::vector<BigFloat>> big_operators(const Qbn& net, const Question& question,
                                                     std::span<const NameId> open,
                                                     std::span<const NameId> quantum,
                                                     const Widening& widening);
  /// Small matrices that have between them the eigenvalues of those states that are not zero, if few
  /// amplitudes make them up.
  std::optional<std::vector<ScaledMatrix>> gram_matrices(const Qbn& net, const Question& question,
                                                         std::span<const NameId> open,
                                                         std::span<const NameId> quantum);

  /// Whether that state is found to be pure, to the rounding of its amplitudes.
  bool is_pure(const Qbn& net, const Question& question, std::span<const NameId> quantum);

  /// Whether `whole` is found to leave one value to each name that `part` observes besides, and to each of
  /// `open`. The other values are probabilities of their own, so this sees what 1 - P cannot.
  bool is_certain(const Qbn& net, const Question& whole, const Question& part,
                  std::span<const NameId> open = {});
  /// Whether the evidence is found to be impossible within `seconds`, from which the estimated time is taken.
  bool is_impossible(const Qbn& net, const Question& question, double& seconds);

  Marginals marginals(const Qbn& net, const Question& question, std::span<const NameId> names);
  /// The most probable values of `names`, with the rest summed out.
  Explanation most_probable(const Qbn& net, const Question& question, std::span<const NameId> names);
  Samples sample(const Qbn& net, const Question& question, std::span<const NameId> names, std::size_t count,
                 std::uint64_t seed);

  /// These are the stabilizer method's alone, and give nothing where it does not apply or is not the
  /// cheapest. `joint` in half the memory, and `sample` without a limit on its size; that also gives null for
  /// impossible evidence.
  std::optional<ParityTable> parity_joint(const Qbn& net, const Question& question,
                                          std::span<const NameId> open);
  std::unique_ptr<BitSampler> bit_sampler(const Qbn& net, const Question& question,
                                          std::span<const NameId> names, std::size_t count,
                                          std::uint64_t seed);
  /// For a question without evidence, the entropy of some qubits.
  std::optional<double> stabilizer_entropy(const Qbn& net, const Question& question,
                                           std::span<const NameId> qubits);
  /// For each value of `open`, and then for each observable, its mean times their probability together with
  /// the evidence.
  std::optional<std::vector<Weight>> stabilizer_means(const Qbn& net, const Question& question,
                                                      std::span<const NameId> open,
                                                      std::span<const Observable> observables);

 private:
  /// The answer of `big_joint`, if it is a 1 among zeros.
  std::optional<std::vector<BigFloat>> certain_joint(const Qbn& net, const Question& question,
                                                     std::span<const NameId> open);
  Weight evidence_for_choice(const Qbn& net, const Question& question, std::span<const NameId> names,
                             std::optional<std::size_t> samples);

  struct State;
  std::unique_ptr<State> state_;
};

/// Whether `given` d-separates `a` from `b`, in the graph with a vertex for each node and each name.
bool separated(const Qbn& net, std::span<const NameId> a, std::span<const NameId> b,
               std::span<const NameId> given);

}  // namespace qpn
