#include "query/prepared/contraction_block.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "base/ids.hpp"
#include "engine/precision/errors.hpp"

namespace qpn {
namespace {

using tracing::Jet;

double rescaled(double value, std::int64_t exponent) {
  return exponent == 0 ? value : to_double(Weight{value, exponent});
}

double largest_of(std::span<const double> numbers) {
  double largest = 0;
  for (const double number : numbers) largest = std::max(largest, std::abs(number));
  return largest;
}

/// One coefficient of the jets of some tables, in the order of their flat entries.
std::vector<double> flat_coefficients(std::span<const MovingTable> tables, Complex Jet::*coefficient) {
  std::vector<double> flat;
  for (const auto& [table, jets] : tables) {
    for (const auto& jet : jets) {
      flat.push_back((jet.*coefficient).real());
      if (std::holds_alternative<Operations>(table.entries)) flat.push_back((jet.*coefficient).imag());
    }
  }
  return flat;
}

bool is_small_channel(const Table& table) {
  constexpr std::size_t two_qubits = 16;
  const auto* operations = std::get_if<Operations>(&table.entries);
  return operations != nullptr && table.shape.dimension_in() * table.shape.dimension_out() <= two_qubits &&
         std::ranges::any_of(operations->maps,
                             [](const Operation& each) { return matrices_of(each).size() > 1; });
}

}  // namespace

std::unique_ptr<ContractionBlock> ContractionBlock::unless_too_large(
    std::shared_ptr<const Qbn> net, Engine& engine, const tracing::Tape& tape, Question question,
    Request request, std::span<const TablePtr> tables, Digits digits) {
  try {
    return std::make_unique<ContractionBlock>(std::move(net), engine, tape, std::move(question),
                                              std::move(request), tables, digits);
  } catch (const Error& error) {
    if (error.diagnostic.code != Code::limit) throw;
    return nullptr;
  }
}

ContractionBlock::ContractionBlock(std::shared_ptr<const Qbn> net, Engine& engine, const tracing::Tape& tape,
                                   Question question, Request request, std::span<const TablePtr> tables,
                                   Digits digits)
    : net_(std::move(net)),
      engine_(engine),
      question_(std::move(question)),
      request_(std::move(request)),
      digits_(digits) {
  std::unordered_map<const Table*, std::size_t> slots;
  for (const auto& table : tables) {
    const auto [slot, is_new] = slots.try_emplace(table.get(), tables_.size());
    if (is_new) add_slot(tape, table);
    ++uses_[slot->second];
  }
  role = Role::asks_engine;
  active_ = &prepared_.emplace(engine_.settings(), *net_, question_, request_);
  const auto size_of = [&](NameId name) -> std::size_t { return question_.size_of(*net_, name); };
  std::size_t count = std::max<std::size_t>(request_.observables.size(), 1);
  for (const auto name : request_.open) count *= size_of(name);
  for (const auto name : request_.quantum_out) count *= size_of(name) * size_of(name);
  output_count = count + 1;
  has_real_outputs = request_.quantum_out.empty();
  values_.resize(has_real_outputs ? count : 2 * count);
  weights_.resize(values_.size());
}

void ContractionBlock::add_slot(const tracing::Tape& tape, const TablePtr& table) {
  const std::size_t width = std::holds_alternative<Probabilities>(table->entries) ? 1 : 2;
  auto& slot = request_.slots.emplace_back(Slot{table, std::vector<bool>(width * table->sources.size())});
  for (std::size_t i = 0; i < table->sources.size(); ++i) {
    const auto source = table->sources[i];
    if (source == tracing::fixed) continue;
    const auto kind = width == 1                        ? Link::Kind::probability
                      : tape.is_real(tape.term(source)) ? Link::Kind::real
                                                        : Link::Kind::complex;
    inputs.push_back(source);
    links_.push_back({static_cast<std::uint32_t>(entry_count_ + width * i), kind});
    slot.varying[width * i] = true;
    if (kind == Link::Kind::complex) slot.varying[width * i + 1] = true;
  }
  entry_count_ += slot.varying.size();
  tables_.push_back(table);
  uses_.push_back(0);
}

bool ContractionBlock::refill(std::span<const Complex> values) {
  if (links_.empty()) return false;
  double* const entries = active_->entries(0).data();
  bool has_changed = false;
  const auto write = [&](std::size_t place, double number) {
    has_changed |= entries[place] != number;
    entries[place] = number;
  };
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const auto [place, kind] = links_[i];
    const auto number = values[inputs[i]];
    write(place, kind == Link::Kind::probability ? std::max(number.real(), 0.0) : number.real());
    if (kind == Link::Kind::complex) write(place + 1, number.imag());
  }
  return has_changed;
}

Complex ContractionBlock::output(std::span<const double> flat, std::size_t position) const {
  return has_real_outputs ? flat[position] : Complex(flat[2 * position], flat[2 * position + 1]);
}

tracing::Verdict ContractionBlock::forward(std::span<const Complex> values, std::span<Complex> outputs,
                                           tracing::Replay replay) {
  if (replay == tracing::Replay::normalization) return tracing::Verdict::holds;
  Prepared* const wanted = replay == tracing::Replay::disturbed ? &twin(std::fegetround()) : &*prepared_;
  is_current_ &= std::exchange(active_, wanted) == wanted;
  if (refill(values) || !is_current_) evaluate(values);
  for (std::size_t i = 0; i + 1 < outputs.size(); ++i) outputs[i] = output(values_, i);
  if (replay == tracing::Replay::shaken) {
    for (std::size_t i = 0; i + 1 < outputs.size(); ++i) {
      // The engine is content with six digits, which it judges with a margin.
      const double noise = is_refined_ ? std::min(noise_, six_digits / 64 * std::abs(outputs[i])) : noise_;
      outputs[i] += tracing::shake(first_output + i) * (4 * double_rounding * outputs[i] + noise);
    }
  }
  outputs.back() = static_cast<double>(exponent_);
  return tracing::Verdict::holds;
}

void ContractionBlock::evaluate(std::span<const Complex> values) {
  is_current_ = false;
  const auto& answer = active_->evaluate();
  exponent_ = engine_exponent_ = answer.exponent;
  noise_ = answer.noise;
  const bool are_probabilities = request_.quantum_out.empty() && request_.observables.empty();
  // Beside the largest value, one that is this small may have underflowed.
  constexpr double least_normal = 1e-290;
  const bool keeps_rounding = std::fegetround() != FE_TONEAREST && !request_.observables.empty();
  errors_.clear();
  if (digits_ == Digits::six && !request_.observables.empty() && !keeps_rounding)
    measure_small_means(answer.values);
  is_doubtful_ = false;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const double value = answer.values[i];
    is_doubtful_ |= !is_precise(value, noise_) || (are_probabilities && value < least_normal);
    values_[i] = (are_probabilities ? value : std::abs(value)) <= error(i) && !keeps_rounding ? 0 : value;
  }
  is_refined_ = is_doubtful_ && digits_ == Digits::six && request_.observables.empty();
  if (is_refined_) ask_engine(values);
  is_current_ = !keeps_rounding;
}

Prepared& ContractionBlock::twin(int direction) {
  if (const auto found = twins_.find(direction); found != twins_.end()) return found->second;
  const ScopedRounding usual(FE_TONEAREST);
  Prepared made(engine_.settings(), disturbed(*net_, direction), question_, request_);
  return twins_.emplace(direction, std::move(made)).first->second;
}

// The noise is a bound. A mean that is a product of many factors is far below it, and has all its digits.
void ContractionBlock::measure_small_means(std::span<const double> means) {
  std::vector<double> moved(means.size());
  const auto is_open = [&](std::size_t i) {
    return !is_precise(means[i], noise_) && is_steady(means[i], moved[i]);
  };
  for (const int direction : rounding_directions) {
    std::size_t first = 0;
    while (first < means.size() && !is_open(first)) ++first;
    if (first == means.size()) return;
    Prepared& other = twin(direction);
    if (entry_count_ > 0) std::copy_n(active_->entries(0).data(), entry_count_, other.entries(0).data());
    const ScopedRounding rounding(direction);
    const auto& answer = other.evaluate();
    for (std::size_t i = 0; i < means.size(); ++i)
      moved[i] =
          std::max(moved[i], std::abs(rescaled(answer.values[i], answer.exponent - exponent_) - means[i]));
  }
  for (std::size_t i = 0; i < means.size(); ++i)
    errors_.push_back(is_open(i) ? std::min(moved[i], noise_) : noise_);
}

Qbn ContractionBlock::net_at(std::span<const Complex> values) const {
  std::vector<TablePtr> now;
  for (const auto& table : tables_) now.push_back(std::make_shared<const Table>(table_at(*table, values)));
  return with_tables(*net_, tables_, now);
}

void ContractionBlock::ask_engine(std::span<const Complex> values) {
  const Qbn net = net_at(values);
  std::vector<Weight> found;
  if (request_.quantum_out.empty()) {
    found = engine_.joint(net, question_, request_.open);
  } else {
    for (const auto& [matrix, exponent] :
         engine_.operators(net, question_, request_.open, {}, request_.quantum_out))
      for (const auto entry : matrix.entries)
        found.insert(found.end(), {{entry.real(), exponent}, {entry.imag(), exponent}});
  }
  is_doubtful_ = false;
  for (std::size_t i = 0; i < found.size(); ++i) {
    values_[i] = rescaled(found[i].mantissa, found[i].exponent - exponent_);
    is_doubtful_ |= found[i].mantissa != 0 && !std::isnormal(values_[i]);
  }
}

void ContractionBlock::backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) {
  if (links_.empty()) return;
  // The engine's exponent follows the slopes where all values are zero, so the values have to come last.
  if (engine_exponent_ != exponent_) engine_exponent_ = active_->evaluate().exponent;
  for (std::size_t i = 0; i + 1 < output_adjoints.size(); ++i) {
    weights_[has_real_outputs ? i : 2 * i] = output_adjoints[i].real();
    if (!has_real_outputs) weights_[2 * i + 1] = output_adjoints[i].imag();
  }
  active_->pull_back(weights_);
  const double* const gradient = active_->gradient(0).data();
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const auto [place, kind] = links_[i];
    adjoints.add(inputs[i], {gradient[place], kind == Link::Kind::complex ? gradient[place + 1] : 0});
  }
}

std::vector<double> ContractionBlock::slopes(Prepared& prepared, double size) {
  const auto& answer = prepared.evaluate_along();
  if (&prepared == active_) engine_exponent_ = answer.exponent;
  std::vector<double> result(answer.slopes.begin(), answer.slopes.end());
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double rounding = answer.noise + 4 * double_rounding * std::abs(answer.values[i]);
    const bool is_rounding = std::abs(result[i]) <= size * rounding && std::fegetround() == FE_TONEAREST;
    result[i] = is_rounding ? 0 : rescaled(result[i], answer.exponent - exponent_);
  }
  return result;
}

void ContractionBlock::push_forward(const tracing::Motion& motion, std::span<Jet> outputs) {
  if (std::ranges::any_of(tables_, [&](const TablePtr& table) { return has_roots(*table, motion.jets); }))
    return push_roots(motion, outputs);
  const std::span direction(active_->direction(0).data(), entry_count_);
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const auto [place, kind] = links_[i];
    direction[place] = motion.jets[inputs[i]].slope.real();
    if (kind == Link::Kind::complex) direction[place + 1] = motion.jets[inputs[i]].slope.imag();
  }
  const auto found = slopes(*active_, largest_of(direction));
  for (std::size_t i = 0; i + 1 < outputs.size(); ++i) outputs[i].slope = output(found, i);
}

std::vector<MovingTable> ContractionBlock::prepare_for_roots(const tracing::Motion& motion) {
  std::vector<MovingTable> moving;
  is_choi_.resize(tables_.size());
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    // Taking the noise channels all at once spares a plan for each of their parameters.
    if (!is_choi_[i] && (has_roots(*tables_[i], motion.jets) || is_small_channel(*tables_[i]))) {
      is_choi_[i] = true;
      for_roots_.reset();
    }
    auto own = moving_table(*tables_[i], motion);
    moving.push_back(is_choi_[i] ? in_choi_form(own) : std::move(own));
  }
  if (!for_roots_) {
    auto request = request_;
    std::vector<TablePtr> now;
    for (std::size_t i = 0; i < moving.size(); ++i) {
      request.slots[i].table = now.emplace_back(std::make_shared<const Table>(moving[i].table));
      if (is_choi_[i]) request.slots[i].varying.clear();
    }
    for_roots_.emplace(engine_.settings(), with_tables(*net_, tables_, now), question_, request);
  }
  for (std::size_t i = 0; i < moving.size(); ++i)
    std::ranges::copy(flat_entries(moving[i].table), for_roots_->entries(i).begin());
  return moving;
}

// The answer F is linear in each node's Choi matrix. If those move by A √ε + B ε, then F moves by F'(A) √ε
// and by (F'(B) + F''(A, A) / 2) ε.
void ContractionBlock::push_roots(const tracing::Motion& motion, std::span<Jet> outputs) {
  const auto moving = prepare_for_roots(motion);
  const auto halves = flat_coefficients(moving, &Jet::half), wholes = flat_coefficients(moving, &Jet::slope);
  const auto along = [&](const std::vector<double>& direction) {
    if (!std::ranges::all_of(direction, [](double number) { return std::isfinite(number); }))
      return std::vector<double>(values_.size(), tracing::unknown.real());
    if (largest_of(direction) == 0) return std::vector<double>(values_.size());
    std::ranges::copy(direction, for_roots_->direction(0).data());
    return slopes(*for_roots_, largest_of(direction));
  };
  auto slope = along(wholes);
  const auto half = along(halves);
  std::size_t rooted_nodes = 0;
  for (std::size_t i = 0; i < moving.size(); ++i)
    if (std::ranges::any_of(moving[i].jets, [](const Jet& jet) { return jet.half != 0.0; }))
      rooted_nodes += uses_[i];
  if (rooted_nodes > 1 && std::isfinite(slope[0] + half[0])) {
    const auto& answer = for_roots_->evaluate_along();
    const std::vector<double> none(values_.size());
    for (std::size_t i = 0; i < slope.size(); ++i) {
      auto chosen = none;
      chosen[i] = 1;
      for_roots_->pull_back_along(none, chosen);
      const double second =
          std::inner_product(halves.begin(), halves.end(), for_roots_->gradient(0).data(), 0.0);
      slope[i] = tracing::settled_sum(slope[i], rescaled(second / 2, answer.exponent - exponent_)).real();
    }
  }
  for (std::size_t i = 0; i + 1 < outputs.size(); ++i) outputs[i] = {output(half, i), output(slope, i)};
}

double ContractionBlock::unit() const {
  constexpr std::int64_t widest = 900;
  return rescaled(1, std::clamp(-exponent_, -widest, widest));
}

void ContractionBlock::add_noise(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) {
  double weight = 0;
  for (const auto adjoint : output_adjoints.first(output_count - 1))
    weight = std::max(weight, std::norm(adjoint));
  if (weight == 0 || links_.empty()) return;
  const double size = noise_ * std::sqrt(weight);
  const double *entries = active_->entries(0).data(), *gradient = active_->gradient(0).data();
  for (const auto& table : tables_) {
    const auto* source = table->sources.data();
    const auto add = [&](std::size_t count, std::size_t width, double scale) {
      for (std::size_t i = 0; i < count; ++i, ++source, entries += width, gradient += width) {
        if (*source == tracing::fixed) continue;
        const double error = size * scale + 8 * double_rounding * largest_of({gradient, width});
        adjoints.add(*source, error * Complex(tracing::generic_weight(*source),
                                              -tracing::generic_weight(*source + 7)));
      }
    };
    const auto* operations = std::get_if<Operations>(&table->entries);
    if (operations == nullptr) {
      add(table->sources.size(), 1, 1);
      continue;
    }
    for (const auto& operation : operations->maps) {
      // The gradient by a Kraus operator is proportional to it, and so is its rounding.
      for (const auto& matrix : matrices_of(operation)) {
        const auto count = matrix.entries.size();
        add(count, 2, std::holds_alternative<Kraus>(operation) ? largest_of({entries, 2 * count}) : 1);
      }
    }
  }
}

double ContractionBlock::evaluation_cost() const {
  double total = 0;
  for (const auto& part : active_->plan()) total += part.cost.work;
  return total;
}

}  // namespace qpn
