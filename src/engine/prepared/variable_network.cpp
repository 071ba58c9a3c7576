#include "engine/prepared/variable_network.hpp"

#include <algorithm>
#include <map>

namespace qpn::engine {
namespace {

/// Adds a variable for what the simplifier left of a tensor: its entries over `indices`, where `readings` say
/// what became of its own.
template <class T>
void add_variable(VariableNetwork<T>& made, const VariableTensor& tensor, std::span<const Reading> readings,
                  std::span<const Index> indices) {
  std::vector<std::size_t> strides(readings.size()), offsets{0};
  std::size_t stride = 1;
  for (std::size_t at = readings.size(); at-- > 0; stride *= readings[at].dimension) {
    strides[at] = stride;
    if (!tensor::contains(indices, readings[at].index)) offsets[0] += readings[at].values[0] * stride;
  }
  for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
    const std::size_t count = offsets.size(), dimension = made.network.shape().dimension(*index);
    offsets.resize(count * dimension);
    for (std::size_t position = dimension; position-- > 0;) {
      std::size_t shift = 0;
      for (std::size_t at = 0; at < readings.size(); ++at)
        if (readings[at].index == *index) shift += readings[at].values[position] * strides[at];
      for (std::size_t at = 0; at < count; ++at) offsets[position * count + at] = offsets[at] + shift;
    }
  }
  constexpr std::size_t doubles = tensor::is_complex<T> ? 2 : 1;
  for (const std::size_t offset : offsets)
    for (std::size_t part = 0; part < doubles; ++part)
      made.sources.push_back(tensor.sources[doubles * offset + part]);
  made.variables.starts.push_back(made.sources.size() / doubles);
  made.variables.wanted.push_back(tensor.has_gradient);
  if (tensor.conversion) made.conversions.push_back(*tensor.conversion);
}

/// Equal for two uses of a tensor just if the simplifier left the same of it.
std::vector<std::uint32_t> signature_of(std::span<const Reading> readings, std::span<const Index> indices) {
  std::vector<std::uint32_t> signature;
  for (const Reading& reading : readings) {
    const auto place = std::ranges::find(indices, reading.index);
    signature.push_back(place == indices.end() ? tensor::no_index : place - indices.begin());
    signature.push_back(reading.values.size());
    if (reading.values.size() < reading.dimension)
      signature.insert(signature.end(), reading.values.begin(), reading.values.end());
  }
  return signature;
}

/// A new index, at which the reading's has its values.
template <class T>
Index add_whole_index(VariableNetwork<T>& made, const Reading& reading) {
  // Unlike a function, a dense tensor can be a gate of a stem.
  constexpr std::uint32_t most_dense = 16;
  const Index whole = made.network.add_index(reading.dimension);
  if (reading.index != tensor::no_index && reading.dimension > most_dense) {
    made.network.add_function({&reading.index, 1}, whole, {reading.values.begin(), reading.values.end()});
  } else {
    std::vector<T> entries(reading.values.size() * reading.dimension);
    for (std::size_t position = 0; position < reading.values.size(); ++position)
      entries[position * reading.dimension + reading.values[position]] = 1;
    const std::array both{reading.index, whole};
    made.network.add(std::span(both).subspan(reading.index == tensor::no_index ? 1 : 0), std::move(entries));
  }
  made.variables.of_tensor.push_back(tensor::no_index);
  return whole;
}

}  // namespace

template <class T>
Index RawVariableNetwork<T>::add(std::span<const Index> indices, const VariableTensor& tensor,
                                 const double* draws) {
  std::vector<Index> marked{raw.domains.add(2)};
  marked.insert(marked.end(), indices.begin(), indices.end());
  raw.add(marked, reinterpret_cast<const T*>(draws ? draws : tensor.draws.data()));
  uses_.push_back({&tensor, marked[0], {indices.begin(), indices.end()}});
  return marked[0];
}

template <class T>
VariableNetwork<T> RawVariableNetwork<T>::simplified(std::span<const Index> kept,
                                                     std::span<const Index> whole) && {
  // A variable tensor keeps its indices, so that it is only ever cut down, and never summed.
  std::vector<Index> all(kept.begin(), kept.end());
  all.insert(all.end(), whole.begin(), whole.end());
  for (const Use& use : uses_) {
    all.push_back(use.marker);
    all.insert(all.end(), use.indices.begin(), use.indices.end());
  }
  VariableNetwork<T> made{simplify(std::move(raw), all)};
  const SimplifiedNetwork<T>& simple = made.simplified;
  if (simple.zero) return made;
  const tensor::Shape& shape = simple.network.shape();
  made.network = with_indices_of<T>(shape);
  std::vector<const Use*> marked(shape.index_count());
  for (const Use& use : uses_) marked[simple.new_indices[use.marker]] = &use;

  std::map<std::pair<const VariableTensor*, std::vector<std::uint32_t>>, std::uint32_t> known;
  for (std::size_t at = 0; at < shape.tensor_count(); ++at) {
    const auto own = shape.indices(at);
    const auto marker = std::ranges::find_if(own, [&](Index index) { return marked[index] != nullptr; });
    std::uint32_t variable = tensor::no_index;
    if (marker != own.end()) {
      const Use& use = *marked[*marker];
      std::vector<Index> indices(own.begin(), own.end());
      std::erase(indices, *marker);
      const std::vector<Reading> readings = simple.readings(use.indices);
      const auto [found, is_new] =
          known.try_emplace({use.tensor, signature_of(readings, indices)}, known.size());
      if (is_new) add_variable(made, *use.tensor, readings, indices);
      variable = found->second;
      made.network.add_view(indices, nullptr);
    } else if (shape.is_function(at)) {
      made.network.add_function_view(own.first(own.size() - 1), own.back(), simple.network.rows(at));
    } else if (at == 0 || !own.empty() || *simple.network.entries(at) != T{1}) {
      made.network.add_view(own, simple.network.entries(at));
    } else {
      continue;
    }
    made.variables.of_tensor.push_back(variable);
  }

  std::vector<bool> taken(shape.index_count());
  for (const Reading& reading : simple.readings(kept))
    if (reading.index != tensor::no_index) taken[reading.index] = true;
  for (const Reading& reading : simple.readings(whole)) {
    const bool is_whole = reading.index != tensor::no_index && reading.values.size() == reading.dimension &&
                          !taken[reading.index];
    if (is_whole) taken[reading.index] = true;
    made.whole.push_back(is_whole ? reading.index : add_whole_index(made, reading));
  }
  return made;
}

template class RawVariableNetwork<double>;
template class RawVariableNetwork<Complex>;

}  // namespace qpn::engine
