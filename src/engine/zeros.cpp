#include "engine/zeros.hpp"

#include <random>
#include <unordered_map>
#include <unordered_set>

#include "engine/simplified_network.hpp"

namespace qpn::engine {
namespace {

/// Tensors of more entries than this may share them, and are scanned or disturbed once.
constexpr std::size_t large = 4096;

template <class T>
std::span<const T> entries_of(const tensor::Network<T>& network, std::size_t tensor) {
  const tensor::Shape& shape = network.shape();
  return {network.entries(tensor), static_cast<std::size_t>(shape.size(shape.indices(tensor)))};
}

template <class T>
bool can_cancel(const tensor::Network<T>& network) {
  std::unordered_set<const T*> scanned;
  for (std::size_t tensor = 0; tensor < network.shape().tensor_count(); ++tensor) {
    if (network.shape().is_function(tensor)) continue;
    const auto entries = entries_of(network, tensor);
    if (entries.size() > large && !scanned.insert(entries.data()).second) continue;
    if (std::ranges::any_of(entries, [](T x) { return std::real(x) < 0 || std::imag(x) != 0; })) return true;
  }
  return false;
}

template <class T>
tensor::Network<T> disturbed(const tensor::Network<T>& network, std::minstd_rand& random, Arena& arena) {
  constexpr double disturbance = 1e-13;
  const auto factor = [&] { return 1 + disturbance * (2.0 * random() / std::minstd_rand::max() - 1); };
  const tensor::Shape& shape = network.shape();
  auto result = with_indices_of<T>(shape);
  std::unordered_map<const T*, T*> shared;
  for (std::size_t tensor = 0; tensor < shape.tensor_count(); ++tensor) {
    const auto indices = shape.indices(tensor);
    if (shape.is_function(tensor)) {
      result.add_function_view(indices.first(indices.size() - 1), indices.back(), network.rows(tensor));
      continue;
    }
    const auto entries = entries_of(network, tensor);
    T* unshared = nullptr;
    T*& copy = entries.size() > large ? shared[entries.data()] : unshared;
    if (!copy) {
      copy = arena.allocate<T>(entries.size());
      for (std::size_t at = 0; at < entries.size(); ++at) {
        if constexpr (std::is_same_v<T, double>) {
          copy[at] = entries[at] * factor();
        } else {
          copy[at] = T{entries[at].real() * factor(), entries[at].imag() * factor()};
        }
      }
    }
    result.add_view(indices, copy);
  }
  return result;
}

}  // namespace

template <class T>
Contraction<double> with_exact_zeros(const tensor::Network<T>& network, const Evaluation<T>& evaluation) {
  Contraction<double> values = evaluation.of(network);
  std::vector<std::size_t> suspect;
  Scaled<double> threshold;
  for (std::size_t at = 0; at < values.mantissas.size(); ++at) {
    if (const std::int64_t exponent = values[at].exponent; at == 0 || exponent != threshold.exponent)
      threshold = {shifted(evaluation.suspicious, -exponent - evaluation.exponent), exponent};
    double& mantissa = values.mantissas[at];
    if (mantissa == 0 || (evaluation.probabilities && mantissa < 0)) {
      mantissa = 0;
    } else if (std::abs(mantissa) < threshold.mantissa) {
      suspect.push_back(at);
    }
  }
  if (suspect.empty() || !can_cancel(network)) return values;

  // What rounding left moves by hundreds of times itself, and a true value hardly at all, so the first run
  // nearly always settles every one.
  constexpr int most_runs = 3;
  constexpr double vanishing = 2, steady = 1e-7;
  std::minstd_rand random;
  for (int run = 0; run < most_runs && !suspect.empty(); ++run) {
    Arena arena;
    const Contraction<double> others = evaluation.of(disturbed(network, random, arena));
    std::erase_if(suspect, [&](std::size_t at) {
      const Scaled<double> value = normalized(values[at]), other = others[at];
      const double moved =
          std::abs(shifted(other.mantissa, other.exponent - value.exponent) / value.mantissa - 1);
      const bool vanishes = moved > vanishing || other.mantissa == 0;
      if (vanishes) values.mantissas[at] = 0;
      return vanishes || moved < steady;
    });
  }
  return values;
}

template Contraction<double> with_exact_zeros(const tensor::Network<double>&, const Evaluation<double>&);
template Contraction<double> with_exact_zeros(const tensor::Network<Complex>&, const Evaluation<Complex>&);

}  // namespace qpn::engine
