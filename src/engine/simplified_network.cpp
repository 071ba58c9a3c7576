#include "engine/simplified_network.hpp"

namespace qpn::engine {

Asked::Asked(std::span<const Reading> readings, const tensor::Shape& shape) {
  std::vector<std::uint32_t> slot_of(shape.index_count(), tensor::no_index);
  slots.reserve(readings.size());
  for (const Reading& reading : readings) {
    if (reading.index != tensor::no_index && slot_of[reading.index] == tensor::no_index) {
      slot_of[reading.index] = indices.size();
      indices.push_back(reading.index);
    }
    slots.push_back(reading.index == tensor::no_index ? tensor::no_index : slot_of[reading.index]);
  }
}

template <class T>
Contraction<T> spread(const Contraction<T>& values, std::span<const Reading> readings,
                      const tensor::Shape& shape) {
  const Asked asked(readings, shape);
  // What each position of each index adds to the place of an entry.
  std::vector<std::vector<std::size_t>> shifts;
  for (const Index index : asked.indices) shifts.emplace_back(shape.dimension(index));
  std::size_t size = 1, place = 0;
  for (std::size_t at = readings.size(); at-- > 0; size *= readings[at].dimension) {
    const auto own = readings[at].values;
    place += own[0] * size;
    for (std::size_t position = 1; position < own.size(); ++position)
      shifts[asked.slots[at]][position] += (own[position] - own[0]) * size;
  }

  const bool one_exponent = values.exponents.size() == 1;
  Contraction<T> result{std::vector<T>(size),
                        one_exponent ? values.exponents : std::vector<std::int64_t>(size)};
  std::vector<std::uint32_t> positions(shifts.size());
  for (std::size_t entry = 0; entry < values.mantissas.size(); ++entry) {
    result.mantissas[place] = values.mantissas[entry];
    if (!one_exponent) result.exponents[place] = values.exponents[entry];
    for (std::size_t slot = shifts.size(); slot-- > 0;) {
      place -= shifts[slot][positions[slot]];
      if (++positions[slot] < shifts[slot].size()) {
        place += shifts[slot][positions[slot]];
        break;
      }
      positions[slot] = 0;
    }
  }
  return result;
}

template Contraction<double> spread(const Contraction<double>&, std::span<const Reading>,
                                    const tensor::Shape&);
template Contraction<Complex> spread(const Contraction<Complex>&, std::span<const Reading>,
                                     const tensor::Shape&);
template Contraction<BigFloat> spread(const Contraction<BigFloat>&, std::span<const Reading>,
                                      const tensor::Shape&);
template Contraction<BigComplex> spread(const Contraction<BigComplex>&, std::span<const Reading>,
                                        const tensor::Shape&);

}  // namespace qpn::engine
