#include "oracle/random_net.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>

#include "base/ids.hpp"

namespace qpn::oracle {
namespace {

Matrix dense_isometry(Random& random, std::size_t rows, std::size_t columns) {
  Matrix result(rows, columns);
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = 0; i < rows; ++i) result(i, j) = random.complex();
    // Gram and Schmidt, twice over for accuracy.
    for (std::size_t step = 0; step < 2 * j; ++step) {
      Complex overlap = 0;
      for (std::size_t i = 0; i < rows; ++i) overlap += std::conj(result(i, step % j)) * result(i, j);
      for (std::size_t i = 0; i < rows; ++i) result(i, j) -= overlap * result(i, step % j);
    }
    double norm = 0;
    for (std::size_t i = 0; i < rows; ++i) norm += std::norm(result(i, j));
    for (std::size_t i = 0; i < rows; ++i) result(i, j) /= std::sqrt(norm);
  }
  return result;
}

Matrix permutation(Random& random, std::size_t rows, std::size_t columns) {
  std::vector<std::size_t> unused(rows);
  std::iota(unused.begin(), unused.end(), 0);
  const bool diagonal = rows == columns && random.one_in(2), phases = random.one_in(2);
  Matrix result(rows, columns);
  for (std::size_t j = 0; j < columns; ++j)
    result(diagonal ? j : random.take(unused), j) = phases ? std::polar(1.0, 6 * random.real()) : 1;
  return result;
}

Probabilities random_probabilities(Random& random, const Shape& shape) {
  Probabilities result;
  const bool zeros = random.one_in(2);
  std::vector<double> row(shape.outcomes());
  for (std::size_t at = 0; at < shape.rows(); ++at) {
    // Rows that repeat make a table independent of some inputs.
    if (at == 0 || !random.one_in(3)) {
      for (double& weight : row) weight = zeros && random.one_in(2) ? 0 : random.real();
      row[random.below(row.size())] += 0.1;
    }
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (const double weight : row) result.values.push_back(weight / sum);
  }
  return result;
}

Operations random_operations(Random& random, const Shape& shape, bool pure) {
  const std::size_t in = shape.dimension_in(), out = shape.dimension_out(), stacked = shape.outcomes() * out;
  const std::size_t count = (in + stacked - 1) / stacked + (!pure && random.one_in(3) ? 1 : 0);
  Operations result;
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    const Matrix isometry = random_isometry(random, stacked * count, in);
    auto next = isometry.entries.begin();
    for (std::size_t outcome = 0; outcome < shape.outcomes(); ++outcome) {
      Kraus kraus;
      for (std::size_t k = 0; k < count; ++k, next += in * out)
        kraus.emplace_back(out, in, std::vector(next, next + in * out));
      result.maps.push_back(random.one_in(4) ? Operation(Choi{choi_matrix(kraus, shape)}) : kraus);
    }
  }
  return result;
}

class Grower {
 public:
  Grower(Random& random, const NetOptions& options) : random_(random), options_(options) {}

  Qbn grow() {
    for (std::size_t at = 0; at < options_.classical_inputs; ++at) add_output(classical_sort(), net_.inputs);
    for (std::size_t at = 0; at < options_.quantum_inputs; ++at) add_output(Sort::qubit(), net_.inputs);
    while (net_.nodes.size() < options_.boxes) add_box();
    for (const NameId name : classical_)
      if (std::ranges::count(net_.inputs, name) == 0) net_.outputs.push_back(name);
    net_.outputs.insert(net_.outputs.end(), alive_.begin(), alive_.end());
    return std::move(net_);
  }

 private:
  [[nodiscard]] Sort sort_of(NameId name) const { return net_.names[index(name)].sort; }

  Sort classical_sort() {
    constexpr std::array<std::uint32_t, 8> sizes{1, 2, 2, 2, 2, 3, 3, 6};
    return Sort::range(0, sizes[random_.below(sizes.size())]);
  }

  /// Unless there is no room for it.
  void add_output(Sort sort, std::vector<NameId>& outputs) {
    std::size_t size = sort.size();
    for (const NameId name : sort.is_quantum() ? alive_ : classical_) size *= sort_of(name).size();
    if (size > (sort.is_quantum() ? options_.dimension : options_.values)) sort = Sort::range(0, 1);
    outputs.push_back(add_name(net_, sort));
    (sort.is_quantum() ? alive_ : classical_).push_back(outputs.back());
  }

  void add_box() {
    std::vector<NameId> inputs, outputs, readable = classical_;
    const bool quantum = options_.dimension > 1 && !random_.one_in(4);
    for (std::size_t count = quantum && !random_.one_in(3) ? 0 : random_.below(4);
         count > 0 && !readable.empty(); --count)
      inputs.push_back(random_.take(readable));
    for (std::size_t count = quantum ? random_.below(3) : 0; count > 0 && !alive_.empty(); --count)
      inputs.insert(inputs.begin() + random_.below(inputs.size() + 1), random_.take(alive_));

    if (inputs.size() == 1 && random_.one_in(5)) {
      outputs.push_back(add_name(net_, sort_of(inputs[0])));
      (sort_of(inputs[0]).is_quantum() ? alive_ : classical_).push_back(outputs[0]);
      net_.add_node(identity_table(sort_of(inputs[0])), inputs, outputs);
      return;
    }
    for (const NameId name : inputs)
      if (sort_of(name).is_quantum() && !random_.one_in(5)) add_output(sort_of(name), outputs);
    while (quantum && random_.one_in(outputs.empty() ? 2 : 4))
      add_output(Sort::qudit(random_.one_in(5) ? 3 : 2), outputs);
    while (outputs.empty() || random_.one_in(4)) add_output(classical_sort(), outputs);
    Shape shape;
    for (const NameId name : inputs) shape.add_input(sort_of(name));
    for (const NameId name : outputs) shape.add_output(sort_of(name));
    net_.add_node(random_table(random_, shape, options_.pure), inputs, outputs);
  }

  Random& random_;
  const NetOptions& options_;
  Qbn net_;
  std::vector<NameId> classical_, alive_;
};

}  // namespace

Matrix random_isometry(Random& random, std::size_t rows, std::size_t columns) {
  const std::size_t kind = random.below(5);
  if (kind == 0) return permutation(random, rows, columns);
  if (kind == 1 && rows % 2 == 0) {
    const double half = std::sqrt(0.5);
    return kron(Matrix(2, 2, {half, half, half, -half}), Matrix::identity(rows / 2)) *
           permutation(random, rows, columns);
  }
  if (kind == 2 && rows % 2 == 0 && columns % 2 == 0) {
    Matrix controlled = kron(Matrix(2, 2, {1, 0, 0, 0}), random_isometry(random, rows / 2, columns / 2));
    return controlled += kron(Matrix(2, 2, {0, 0, 0, 1}), random_isometry(random, rows / 2, columns / 2));
  }
  return dense_isometry(random, rows, columns);
}

TablePtr random_table(Random& random, const Shape& shape, bool pure) {
  Table table{"random", shape, {}};
  if (!shape.quantum_in.empty() || !shape.quantum_out.empty()) {
    table.entries = random_operations(random, shape, pure);
  } else if (random.one_in(3)) {
    Deterministic function;
    for (std::size_t row = 0; row < shape.rows(); ++row)
      function.outcomes.push_back(random.below(shape.outcomes()));
    table.entries = std::move(function);
  } else {
    table.entries = random_probabilities(random, shape);
  }
  return std::make_shared<const Table>(std::move(table));
}

Qbn random_net(Random& random, const NetOptions& options) { return Grower(random, options).grow(); }

NameId add_name(Qbn& net, Sort sort) {
  net.names.push_back(
      {Name(Symbol((sort.is_quantum() ? "q" : "X") + std::to_string(net.names.size()))), sort});
  return static_cast<NameId>(net.names.size() - 1);
}

std::vector<NameId> of_kind(const Qbn& net, std::span<const NameId> names, bool quantum) {
  std::vector<NameId> result;
  for (const NameId name : names)
    if (net.names[index(name)].sort.is_quantum() == quantum) result.push_back(name);
  return result;
}

}  // namespace qpn::oracle
