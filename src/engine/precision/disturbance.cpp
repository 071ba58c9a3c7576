#include "engine/precision/disturbance.hpp"

#include <unordered_map>
#include <unordered_set>

#include "engine/precision/errors.hpp"
#include "engine/simplified_network.hpp"

namespace qpn::engine {
namespace {

/// Tensors of more entries than this may share them, and are scanned or disturbed once.
constexpr std::size_t shared_from = 4096;

template <class T>
std::span<const T> entries_of(const tensor::Network<T>& network, std::size_t tensor) {
  const tensor::Shape& shape = network.shape();
  return {network.entries(tensor), static_cast<std::size_t>(shape.size(shape.indices(tensor)))};
}

}  // namespace

template <class T>
bool can_cancel(const tensor::Network<T>& network) {
  std::unordered_set<const T*> scanned;
  for (std::size_t tensor = 0; tensor < network.shape().tensor_count(); ++tensor) {
    if (network.shape().is_function(tensor)) continue;
    const auto entries = entries_of(network, tensor);
    if (entries.size() > shared_from && !scanned.insert(entries.data()).second) continue;
    if (std::ranges::any_of(entries, [](T x) { return std::real(x) < 0 || std::imag(x) != 0; })) return true;
  }
  return false;
}

/// One part adds up over the uses of a table, as its rounding does. The other is new each time, as that of
/// the arithmetic is.
double Disturbance::change(double entry) {
  return entry == 0 ? 0 : scatter(entry, seed_) + scatter(++count_, ~seed_);
}

template <class T>
tensor::Network<T> Disturbance::of(const tensor::Network<T>& network) {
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
    T*& copy = entries.size() > shared_from ? shared[entries.data()] : unshared;
    if (!copy) {
      copy = arena_.allocate<T>(entries.size());
      for (std::size_t at = 0; at < entries.size(); ++at) {
        if constexpr (tensor::is_complex<T>) {
          copy[at] = T{moved(entries[at].real()), moved(entries[at].imag())};
        } else {
          copy[at] = moved(entries[at]);
        }
      }
    }
    result.add_view(indices, copy);
  }
  return result;
}

template bool can_cancel(const tensor::Network<double>&);
template bool can_cancel(const tensor::Network<Complex>&);
template tensor::Network<double> Disturbance::of(const tensor::Network<double>&);
template tensor::Network<Complex> Disturbance::of(const tensor::Network<Complex>&);
template tensor::Network<BigFloat> Disturbance::of(const tensor::Network<BigFloat>&);
template tensor::Network<BigComplex> Disturbance::of(const tensor::Network<BigComplex>&);

}  // namespace qpn::engine
