// A prepared question on a tape that is replayed in 256 bits.

#include <algorithm>

#include "language/trace/big_replay.hpp"
#include "language/trace/table_rows.hpp"
#include "query/digits/refine.hpp"
#include "query/prepared/contraction_block.hpp"
#include "query/prepared/precise_means.hpp"

namespace qpn {

std::optional<std::vector<BigFloat>> ContractionBlock::big_answer(const Qbn& net,
                                                                  const Widening& widening) const {
  if (!request_.observables.empty()) return big_means(engine_, net, question_, request_, widening);
  return has_real_outputs
             ? engine_.big_joint(net, question_, request_.open, widening)
             : engine_.big_operators(net, question_, request_.open, request_.quantum_out, widening);
}

bool ContractionBlock::forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                                   const tracing::BigPass& pass) {
  BigEntries entries;
  for (const auto& table : tables_) {
    const auto& own = entries[table.get()] = pass.gather(tracing::numbers_in(*table), table->sources, values);
    if (std::holds_alternative<Probabilities>(table->entries) &&
        std::ranges::any_of(own, [](const BigComplex& probability) { return probability.real() < 0; }))
      return false;
  }
  const auto found = big_answer(*net_, {pass.variant, pass.seconds, &entries});
  if (!found) return pass.refuse();
  for (std::size_t i = 0; i + 1 < outputs.size(); ++i) {
    const BigComplex value = has_real_outputs ? BigComplex(i < found->size() ? (*found)[i] : 0)
                                              : BigComplex((*found)[2 * i], (*found)[2 * i + 1]);
    outputs[i] = shifted(value, -exponent_);
  }
  outputs.back() = static_cast<double>(exponent_);
  return true;
}

bool ContractionBlock::is_near_an_end() const {
  const double unit = to_double(Weight{1, -exponent_});
  const auto reaches = [&](double size, double end) { return size >= (1 - tolerance) * end * unit; };
  if (!request_.observables.empty()) {
    for (std::size_t at = 0; at < values_.size(); ++at) {
      const MeanRange range = range_of(request_.observables[at % request_.observables.size()]);
      const double mean = values_[at] - range.constant * unit;
      if (range.radius > 0 &&
          (reaches(std::abs(mean), range.radius) || (values_[at] == 0 && range.is_lopsided)))
        return true;
    }
    return false;
  }
  // A large state that is pure is just the whole state of a circuit.
  constexpr std::size_t three_qubits = 128;
  double squares = 0;
  for (const double value : values_) squares += value * value;
  const double size = std::sqrt(squares);
  return ((has_real_outputs || values_.size() <= three_qubits) && reaches(size, 1)) ||
         std::ranges::any_of(values_,
                             [&](double value) { return value != 0 && std::abs(value) < tolerance * size; });
}

double ContractionBlock::seconds_for_zeros(std::span<const Complex> values) const {
  const double usual = qpn::seconds_for_zeros(*net_);
  if (!is_near_an_end() || !has_uneven_tables(*net_)) return usual;
  // An event that is certain has no rare one beside it.
  const auto found = big_answer(net_at(values), {.seconds = 4 * brief_seconds(net_->nodes.size())});
  const auto is_double = [](const BigFloat& x) { return x == BigFloat(x.mantissa(), x.exponent()); };
  return found && std::ranges::all_of(*found, is_double) ? usual : needed_seconds;
}

}  // namespace qpn
