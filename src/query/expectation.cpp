#include <algorithm>

#include "base/scoped_value.hpp"
#include "language/value/convert.hpp"
#include "language/value/operator_sum.hpp"
#include "language/value/operators.hpp"
#include "query/digits/components.hpp"
#include "query/digits/refine.hpp"
#include "query/forms.hpp"
#include "query/long_sums.hpp"
#include "query/prepared/traced_inquiry.hpp"

namespace qpn {
namespace {

/// The mean of a random number, list or matrix times the probability of the conditions, for each row of the
/// bare ones. It is a sum of parts, each of which is one question to the engine.
class MeanParts {
 public:
  MeanParts(Inquiry& inquiry, Value value) : inquiry_(inquiry), value_(std::move(value)) {}

  /// The components of each row in turn.
  std::vector<Approximation> rough(bool measures) {
    std::vector<Approximation> sums;
    signs_apart_ = measures;
    walk(value_, 1.0, [&](std::span<const NameId> leading, const Cells& cells) {
      const Estimate estimate = inquiry_.estimate(leading, measures);
      const std::size_t rows = estimate.weights.size() / cells.size();
      const double rounding = rounding_after(cells.size());
      for_each_term(cells, rows, sums, [&](Approximation& sum, double factor, std::size_t at) {
        const Weight term = factor * estimate.weights[at];
        sum.value = sum.value + term;
        sum.error = sum.error + std::abs(factor) * estimate.error(at) + rounding * modulus(term);
        sum.terms = sum.terms + modulus(term);
      });
    });
    return sums;
  }

  std::optional<std::vector<BigFloat>> big(unsigned variant, double seconds) {
    std::vector<BigFloat> sums;
    bool is_whole = true;
    signs_apart_ = true;
    const double each = seconds / static_cast<double>(std::max<std::size_t>(parts_, 1));
    walk(value_, 1.0, [&](std::span<const NameId> leading, const Cells& cells) {
      const auto weights = is_whole ? inquiry_.big_joint(leading, variant, each) : std::nullopt;
      is_whole = weights.has_value();
      if (!weights) return;
      for_each_term(cells, weights->size() / cells.size(), sums,
                    [&](BigFloat& sum, double factor, std::size_t at) {
                      sum = flush(sum + varied(factor, variant) * (*weights)[at], magnitude(sum));
                    });
    });
    return is_whole ? std::optional(std::move(sums)) : std::nullopt;
  }

  [[nodiscard]] std::size_t count() const { return parts_; }

  /// A value with the shape of the mean, and the size of its largest cell, once it has been walked.
  Value shape = 0.0;
  double largest = 0;
  bool has_signed_factors = false;

 private:
  /// The components of a value for each position of a name; none for one that cannot occur.
  using Cells = std::vector<std::vector<double>>;
  using Visit = std::function<void(std::span<const NameId> leading, const Cells& cells)>;

  template <class Sum, class Add>
  void for_each_term(const Cells& cells, std::size_t rows, std::vector<Sum>& sums, Add add) {
    const std::size_t width = 2 * shape.weight();
    sums.resize(rows * width);
    for (std::size_t i = 0; i < cells.size(); ++i)
      for (std::size_t k = 0; k < cells[i].size(); ++k)
        for (std::size_t row = 0; row < rows && cells[i][k] != 0; ++row)
          add(sums[row * width + k], cells[i][k], i * rows + row);
  }

  void walk(const Value& value, const Value& coefficient, const Visit& visit) {
    if (&value == &value_) parts_ = 0;
    if (value.object<Series>() == nullptr) return table(value, coefficient, visit);
    for (const Term& term : terms_of(value)) {
      const Value scale = apply(Operator::multiply, term.coefficient, coefficient);
      term.value.object<Series>() != nullptr ? product(factors_of(term.value), scale, visit)
                                             : table(term.value, scale, visit);
    }
  }

  void table(const Value& value, const Value& coefficient, const Visit& visit) {
    ++parts_;
    if (!value.is_symbolic()) return visit({}, {scaled_cell(value, coefficient)});
    const ScopedValue own_boxes(inquiry_.question, inquiry_.question);
    const Derived derived = inquiry_.derive(value);
    const std::vector<bool> occurs = occurring(derived);
    Cells cells(occurs.size());
    bool has_shape = false;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!occurs[i]) continue;
      const Value& cell = defined(derived.cells[i]);
      if (cell.word() != nullptr) throw expected("numbers to average", cell);
      // Adding refuses cells of unlike shapes.
      if (has_shape && (cell.is_list() || shape.is_list())) apply(Operator::add, shape, cell);
      cells[i] = scaled_cell(cell, coefficient);
      has_shape = true;
    }
    const auto is_real = [](const std::vector<double>& cell) {
      return cell.empty() || (cell.size() == 2 && cell[1] == 0);
    };
    if (!signs_apart_ || !std::ranges::all_of(cells, is_real)) return visit({&derived.name, 1}, cells);
    // As weights, the engine can take the signs of a parity apart.
    auto& weights = inquiry_.question.likelihoods.emplace_back(Question::Likelihood{derived.name}).weights;
    for (const auto& cell : cells) weights.push_back(cell.empty() ? 0 : cell[0]);
    visit({}, {{1, 0}});
  }

  /// A real factor is a likelihood. So is the size of any other, which leaves a product of phases with few
  /// values.
  void product(std::span<const Value> factors, Value scale, const Visit& visit) {
    std::vector<Value> random;
    for (const auto& factor : factors) {
      if (factor.is_symbolic())
        random.push_back(factor);
      else
        scale = apply(Operator::multiply, scale, factor);
    }
    if (random.size() == 1) return walk(random[0], scale, visit);
    const ScopedValue own_likelihoods(inquiry_.question, inquiry_.question);
    Value phase = 1.0;
    double size = std::abs(as_number(scale));
    for (const auto& factor : random) {
      const auto derived = inquiry_.derive(factor);
      const bool is_real = std::ranges::all_of(
          derived.cells, [](const Value& cell) { return as_number(defined(cell)).imag() == 0; });
      auto& weights = inquiry_.question.likelihoods.emplace_back(Question::Likelihood{derived.name}).weights;
      for (const auto& cell : derived.cells)
        weights.push_back(is_real ? cell.number()->real() : std::abs(*cell.number()));
      size *= std::max(std::ranges::max(weights), -std::ranges::min(weights));
      has_signed_factors |= std::ranges::min(weights) < 0;
      if (is_real) continue;
      phase = apply(Operator::multiply, phase, lift({factor}, [](auto values) -> Value {
                      const auto number = as_number(values[0]);
                      return number == 0.0 ? 1 : number / std::abs(number);
                    }));
    }
    largest = std::max(largest, std::min(size, std::numeric_limits<double>::max()));
    table(phase, scale, visit);
  }

  std::vector<double> scaled_cell(const Value& cell, const Value& coefficient) {
    shape = cell;
    auto components = components_of(apply(Operator::multiply, cell, coefficient));
    for (const double component : components) largest = std::max(largest, std::abs(component));
    return components;
  }

  /// A cell that is no number, or differs in shape, is a mistake only if it can occur.
  std::vector<bool> occurring(const Derived& derived) {
    const auto is_usual = [&](const Value& cell) {
      const Value& first = derived.cells[0];
      return !cell.is_symbolic() && cell.word() == nullptr && cell.is_list() == first.is_list() &&
             cell.weight() == first.weight();
    };
    return std::ranges::all_of(derived.cells, is_usual) ? std::vector(derived.cells.size(), true)
                                                        : inquiry_.possible_values(derived);
  }

  Inquiry& inquiry_;
  Value value_;
  bool signs_apart_ = false;
  std::size_t parts_ = 0;
};

class Expectation {
 public:
  explicit Expectation(Inquiry& inquiry) : inquiry_(inquiry), evidence_(inquiry.joint()) {}

  [[nodiscard]] const std::vector<Weight>& evidence() const { return evidence_; }

  /// An item for each row of the bare conditions.
  Items of(const Value& value) {
    Items means;
    if (value.is_list() && value.is_symbolic()) {
      for (const Value& list : of_items(value)) means.add(list);
    } else if (!value.is_symbolic() || std::ranges::all_of(evidence_, is_zero)) {
      for (std::size_t row = 0; row < evidence_.size(); ++row) means.add(value.is_symbolic() ? 0.0 : value);
    } else if (has_operators(value)) {
      for (const Value& mean : operator_means(inquiry_, value)) means.add(mean);
    } else if (const auto sums = value.object<Series>() != nullptr
                                     ? of_many_terms(inquiry_, terms_of(value), evidence_)
                                     : std::nullopt) {
      for (const Value& sum : *sums) means.add(sum);
    } else {
      add_by_parts(value, means);
    }
    return means;
  }

 private:
  std::vector<Value> of_items(const Value& list) {
    std::vector<ListBuilder> lists(evidence_.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
      const Items means = of(list.at(i));
      for (std::size_t row = 0; row < lists.size(); ++row) {
        if (const auto tiny = means.tiny(row)) as_double(*tiny);
        lists[row].add(means.at(row));
      }
    }
    std::vector<Value> means;
    means.reserve(lists.size());
    for (auto& each : lists) means.push_back(std::move(each).finish());
    return means;
  }

  void add_by_parts(const Value& value, Items& means) {
    MeanParts parts(inquiry_, value);
    // A mean is that of a rare event if nearly all the weight is on the value 0, rather than on both signs.
    std::vector<bool> is_rare;
    const auto rough = [&](bool measures) {
      std::vector<Approximation> sums = parts.rough(measures);
      const std::size_t width = sums.size() / evidence_.size();
      // What a symmetry makes cancel may be parted by a few errors, or by a classical signal that has faded.
      const Subject& subject = inquiry_.subject;
      const bool may_be_parted =
          measures && (!subject.has_qubits() || (parts.count() > 1 && has_weak_noise(subject.qbn())));
      for (std::size_t at = 0; at < sums.size(); ++at) {
        const Weight evidence = evidence_[at / width];
        if (!measures)
          is_rare.push_back(!parts.has_signed_factors &&
                            sums[at].terms < tolerance * parts.largest * evidence);
        sums[at].may_be_rare = is_rare[at] || may_be_parted;
        sums[at].terms = std::max(sums[at].terms, parts.largest * evidence);
        if (is_zero(evidence)) sums[at] = {};
      }
      return sums;
    };
    const std::vector<Weight> sums = refine(inquiry_.subject, rough, [&](unsigned variant, double seconds) {
      return parts.big(variant, seconds);
    });
    const std::size_t width = sums.size() / evidence_.size();
    std::vector<double> components(width);
    for (std::size_t row = 0; row < evidence_.size(); ++row) {
      const auto mean = [&](std::size_t k) {
        return is_zero(evidence_[row]) ? Weight{} : sums[row * width + k] / evidence_[row];
      };
      if (!parts.shape.is_list() && is_zero(mean(1)) && std::isfinite(to_double(mean(0)))) {
        means.add(mean(0));
        continue;
      }
      for (std::size_t k = 0; k < width; ++k) components[k] = as_double(mean(k));
      means.add(with_components(parts.shape, components));
    }
  }

  Inquiry& inquiry_;
  std::vector<Weight> evidence_;
};

}  // namespace

Result expectation(const Form& form) {
  if (form.targets.size() != 1)
    throw Error(Code::arity, "`E` takes one expression").hint("for several, write a list: `E([A, B])`");
  Inquiry inquiry(form.subject, form.conditions, form.scope);
  const auto value = form.subject.evaluator.evaluate(form.targets[0], form.scope);
  if (!value.is_symbolic()) form.subject.evaluator.refuse_hidden_name(form.targets[0]);
  Expectation expectation(inquiry);
  const Items means = Evaluator::located(form.targets[0].span, [&] { return expectation.of(value); });
  return conditional_table(inquiry, form.name, {}, expectation.evidence(),
                           [&](Items& to, std::size_t, std::size_t row) {
                             const auto tiny = means.tiny(row);
                             tiny ? to.add(*tiny) : to.add(means.at(row));
                           });
}

}  // namespace qpn
