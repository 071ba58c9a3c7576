#include "language/value/operator_sum.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "language/trace/arithmetic.hpp"
#include "language/value/convert.hpp"
#include "language/value/elementary.hpp"
#include "language/value/operators.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

using Factor = OperatorSum::Factor;
using Product = OperatorSum::Term;

Value operator_value(OperatorSum::Terms terms) {
  return Value(std::make_shared<const OperatorSum>(std::move(terms)));
}

OperatorSum::Terms one_term(Product product) { return {std::make_shared<const Product>(std::move(product))}; }

double dimension_of(std::span<const Named> names) {
  double dimension = 1;
  for (const auto name : names) dimension *= name.sort.size();
  return dimension;
}

void add_names(std::vector<Named>& names, std::span<const Named> more) {
  for (const auto name : more)
    if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// The factor's matrix on `names`, which include its own: the identity on the others.
Value embedded(const Factor& factor, const std::vector<Named>& names) {
  if (factor.names == names) return factor.matrix;
  check_size(dimension_of(names) * dimension_of(names));
  const auto size = static_cast<std::size_t>(dimension_of(names));
  Work::spend(size * size);
  // For each basis state, that of the factor's systems and that of the others.
  std::vector<std::size_t> own(size), other(size);
  for (std::size_t state = 0; state < size; ++state) {
    auto rest = state;
    for (auto name = names.rbegin(); name != names.rend(); rest /= name++->sort.size()) {
      const auto digit = rest % name->sort.size();
      const auto place = std::ranges::find(factor.names, *name);
      if (place == factor.names.end())
        other[state] = other[state] * name->sort.size() + digit;
      else
        own[state] += digit * static_cast<std::size_t>(dimension_of({place + 1, factor.names.end()}));
    }
  }
  return tracing::rearranged(factor.matrix, [&](const Value& value) {
    const auto& small = *value.matrix();
    Matrix large(size, size);
    for (std::size_t i = 0; i < size; ++i)
      for (std::size_t j = 0; j < size; ++j)
        if (other[i] == other[j]) large(i, j) = small(own[i], own[j]);
    return large;
  });
}

Factor times(const Factor& left, const Factor& right) {
  auto names = left.names;
  add_names(names, right.names);
  return {names, apply(Operator::multiply, embedded(left, names), embedded(right, names))};
}

Product times(const Product& left, const Product& right) {
  Product result{apply(Operator::multiply, left.weight, right.weight), left.factors};
  Work::spend(8 + (left.factors.size() + 1) * right.factors.size());
  for (auto factor : right.factors) {
    const auto is_apart = [&](const Factor& earlier) {
      return std::ranges::find_first_of(earlier.names, factor.names) == earlier.names.end();
    };
    const auto overlapping = std::stable_partition(result.factors.begin(), result.factors.end(), is_apart);
    for (auto earlier = overlapping; earlier != result.factors.end(); ++earlier)
      factor = times(*earlier, factor);
    result.factors.erase(overlapping, result.factors.end());
    result.factors.push_back(std::move(factor));
  }
  return result;
}

/// A sum on one system as a single matrix, so that a product of many such sums stays one term.
OperatorSum::Terms gathered(OperatorSum::Terms terms) {
  std::vector<Named> names;
  for (const auto& term : terms) {
    if (term->weight.is_symbolic() || term->weight.traced() != nullptr) return terms;
    for (const auto& factor : term->factors) add_names(names, factor.names);
    constexpr double two_qubits = 4;
    if (names.size() > 1 && dimension_of(names) > two_qubits) return terms;
  }
  if (terms.size() < 2 || names.empty()) return terms;
  const Factor identity{names, Matrix::identity(static_cast<std::size_t>(dimension_of(names)))};
  auto total = apply(Operator::multiply, 0.0, identity.matrix);
  for (const auto& term : terms) {
    auto product = identity;
    for (const auto& factor : term->factors) product = times(product, factor);
    total = apply(Operator::add, total, apply(Operator::multiply, term->weight, product.matrix));
  }
  return one_term({1.0, {{names, total}}});
}

Value product_of(const Value& left, const Value& right) {
  auto first = operator_terms(left), second = operator_terms(right);
  const auto acts = [](const OperatorSum::Terms& terms) {
    return terms.size() > 1 || !terms[0]->factors.empty();
  };
  if (acts(first) && acts(second)) {
    first = gathered(std::move(first));
    second = gathered(std::move(second));
  }
  check_term_count(first.size() * second.size());
  OperatorSum::Terms terms;
  for (const auto& a : first)
    for (const auto& b : second) terms.push_back(std::make_shared<const Product>(times(*a, *b)));
  return operator_value(std::move(terms));
}

}  // namespace

void check_term_count(std::size_t terms) {
  if (terms > limits::operator_terms)
    throw Error(Code::limit,
                fmt::format("multiplied out, this operator has more than {} terms", limits::operator_terms));
}

Value operator_on(const Value& matrix, std::vector<Named> names) {
  const auto size = as_square(matrix.plain()).rows;
  if (static_cast<double>(size) != dimension_of(names))
    throw Error(Code::value, fmt::format("this is {}, but its systems have the dimension {:g}",
                                         matrix.describe(), dimension_of(names)))
        .hint("for the same matrix on each of several systems, write `prod([M[q[i]] for i in 0..n])`");
  std::vector<Named> distinct;
  add_names(distinct, names);
  if (distinct.size() != names.size()) throw Error(Code::query, "a quantum name is listed twice");
  return operator_value(one_term({1.0, {{std::move(names), matrix}}}));
}

bool has_operators(const Value& value) {
  const auto* table = value.object<Random>();
  return table != nullptr ? std::ranges::any_of(table->cells, has_operators)
                          : value.object<OperatorSum>() != nullptr;
}

OperatorSum::Terms operator_terms(const Value& value) {
  if (const auto* sum = value.object<OperatorSum>()) return sum->terms;
  if (!has_operators(value)) {
    if (value.is_list() || value.word() != nullptr)
      throw expected("a number or an operator", value)
          .hint("a matrix acts on the names that index it, as in `PauliZ[q]`");
    return one_term({value, {}});
  }
  OperatorSum::Terms terms;
  for (const auto& cell : distinct_values(value)->cells) {
    const auto occurs = lift({value}, [&](auto values) { return Value::truth(values[0] == cell); });
    for (const auto& term : operator_terms(defined(cell)))
      terms.push_back(std::make_shared<const Product>(times(Product{occurs, {}}, *term)));
  }
  return terms;
}

Value combine_operators(Operator op, const Value& left, const Value& right) {
  switch (op) {
    case Operator::subtract: return combine_operators(Operator::add, left, apply(Operator::negate, right));
    case Operator::add: {
      auto terms = operator_terms(left);
      std::ranges::copy(operator_terms(right), std::back_inserter(terms));
      check_term_count(terms.size());
      Work::spend(terms.size() / 16);
      return operator_value(std::move(terms));
    }
    case Operator::multiply: return product_of(left, right);
    case Operator::divide:
      if (has_operators(right)) break;
      return product_of(left, apply(op, 1.0, right));
    case Operator::power:
      if (right.is_symbolic()) break;
      return natural_power(left, as_count(right), Value(1.0), product_of);
    default: break;
  }
  throw Error(Code::value,
              "operators on quantum names can only be added, scaled, multiplied and raised to whole powers")
      .hint("`*` is also the product of operators on different systems");
}

Value adjoint_operator(const OperatorSum& sum) {
  OperatorSum::Terms terms;
  for (const auto& term : sum.terms) {
    auto product = *term;
    product.weight = apply(Operator::dagger, product.weight);
    for (auto& factor : product.factors) factor.matrix = apply(Operator::dagger, factor.matrix);
    terms.push_back(std::make_shared<const Product>(std::move(product)));
  }
  return operator_value(std::move(terms));
}

}  // namespace qpn
