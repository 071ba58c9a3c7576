#include <fmt/format.h>

#include <map>
#include <set>

#include "base/diagnostic.hpp"
#include "qbn/qfactors.hpp"
#include "tensor/contractor.hpp"
#include "tensor/kernel/scalar.hpp"

namespace qpn {
namespace {

using tensor::Index;

/// Q-factors as a tensor network, with an index for each variable, and one for the rows and one for the
/// columns of each system. A system is traced out by giving it the same index for both.
class Product {
 public:
  explicit Product(const std::vector<std::string>& summed = {}) : summed_(summed.begin(), summed.end()) {}

  /// Borrows the factor.
  void add(const QFactor& factor) {
    const FactorScope& own = factor.scope();
    for (const RandomVariable& variable : own.variables) enter(variable);
    for (const QuantumSystem& system : own.systems) enter(system);
    network_.add_view(indices_of(own), factor.entries().data());
  }

  /// Of the product, before anything is summed.
  [[nodiscard]] FactorScope scope() const { return without(all_, contracted_); }

  /// Sums over all names but those of `result`.
  QFactor contract(FactorScope result) {
    check_scope(result);
    const tensor::Settings settings;
    const auto found = tensor::Contractor(settings).contract(network_, indices_of(result));
    std::vector<Complex> entries(found.mantissas.size());
    for (std::size_t at = 0; at < entries.size(); ++at)
      entries[at] = tensor::shifted(found[at].mantissa, found[at].exponent);
    return QFactorAccess::make(std::move(result), std::move(entries));
  }

 private:
  struct Use {
    Index row, column;
    /// Empty for a system.
    std::vector<std::string> labels;
    int count = 0;
  };

  Use& use(const std::string& name, const std::vector<std::string>& labels, std::size_t size) {
    auto place = uses_.find(name);
    if (place == uses_.end()) {
      const Index row = network_.add_index(size);
      const Index column = labels.empty() && !summed_.contains(name) ? network_.add_index(size) : row;
      place = uses_.emplace(name, Use{row, column, labels}).first;
    }
    Use& found = place->second;
    if (found.labels != labels || network_.shape().dimension(found.row) != size)
      throw Error(Code::sort, fmt::format("`{}` has different sorts in two Q-factors", name));
    ++found.count;
    return found;
  }

  void enter(const RandomVariable& variable) {
    if (use(variable.name, variable.labels, variable.labels.size()).count == 1)
      all_.variables.push_back(variable);
  }

  void enter(const QuantumSystem& system) {
    const int count = use(system.name, {}, system.dimension).count;
    if (count == 1) all_.systems.push_back(system);
    if (count == 2) contracted_.push_back(system.name);
    if (count == 3)
      throw Error(
          Code::linearity,
          fmt::format("`{}` is in three Q-factors, so their product depends on its order", system.name));
  }

  [[nodiscard]] std::vector<Index> indices_of(const FactorScope& scope) const {
    std::vector<Index> indices;
    for (const std::string& name : scope.names()) indices.push_back(uses_.at(name).row);
    for (const QuantumSystem& system : scope.systems) indices.push_back(uses_.at(system.name).column);
    return indices;
  }

  std::set<std::string> summed_;
  tensor::Network<Complex> network_;
  std::map<std::string, Use> uses_;
  FactorScope all_;
  std::vector<std::string> contracted_;
};

QFactor sum_of_product(std::span<const QFactor> factors, const std::vector<std::string>& names) {
  Product product(names);
  for (const QFactor& factor : factors) product.add(factor);
  const FactorScope scope = product.scope();
  return product.contract(without(scope, select(scope, names).names()));
}

}  // namespace

QFactor product(const QFactor& a, const QFactor& b) { return product(std::vector{a, b}); }

QFactor product(const std::vector<QFactor>& factors) { return sum_of_product(factors, {}); }

QFactor sum_out(const QFactor& factor, const std::vector<std::string>& names) {
  return sum_of_product({&factor, 1}, names);
}

QFactor sum_out(const std::vector<QFactor>& factors, const std::vector<std::string>& names) {
  return sum_of_product(factors, names);
}

QFactor reordered(const QFactor& factor, const std::vector<std::string>& names) {
  FactorScope scope = select(factor.scope(), names);
  if (const auto missing = without(factor.scope(), names).names(); !missing.empty())
    throw Error(Code::arity, fmt::format("the Q-factor also has the name `{}`", missing.front()));
  Product product;
  product.add(factor);
  return product.contract(std::move(scope));
}

double distance(const QFactor& a, const QFactor& b) {
  const QFactor aligned = reordered(b, a.scope().names());
  if (aligned.scope() != a.scope()) throw Error(Code::sort, "the two Q-factors have different sorts");
  const std::size_t size = a.entries().size();
  return distance(Matrix(1, size, a.entries()), Matrix(1, size, aligned.entries()));
}

}  // namespace qpn
