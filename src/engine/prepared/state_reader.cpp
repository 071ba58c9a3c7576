#include "engine/prepared/state_reader.hpp"

#include <algorithm>
#include <functional>

#include "base/linear/matrix.hpp"
#include "tensor/tape/tape.hpp"

namespace qpn::engine {
namespace {

std::vector<Index> without_trivial(const tensor::Shape& shape, std::vector<Index> indices) {
  std::erase_if(indices, [&](Index index) { return shape.dimension(index) == 1; });
  return indices;
}

/// Adds the Hermitian part of a term.
void add_hermitian_part(tensor::OperatorSum& sum, const tensor::Shape& shape, const StateReader::Term& term) {
  const auto& [weight, factors] = term;
  std::vector<tensor::OperatorSum::Factor> adjoints = factors;
  bool hermitian = true;
  for (tensor::OperatorSum::Factor& factor : adjoints) {
    const auto side = static_cast<std::size_t>(shape.size(factor.indices));
    Matrix mirrored = adjoint(Matrix(side, side, factor.matrix));
    hermitian = hermitian && mirrored.entries == factor.matrix;
    factor.matrix = std::move(mirrored.entries);
  }
  if (hermitian) return sum.add(weight.real(), factors);
  sum.add(0.5 * weight, factors);
  sum.add(0.5 * std::conj(weight), std::move(adjoints));
}

}  // namespace

StateReader::StateReader(const tensor::Shape& shape, std::span<const Index> layout,
                         std::span<const Index> rows, std::span<const Index> outputs)
    : state_size_(shape.size(layout)), side_(shape.size(outputs)) {
  summary_size_ = 2 * side_ * side_ * static_cast<std::size_t>(shape.size(rows));
  tensor::Shape both = shape;
  std::vector<Index> conjugate(layout.begin(), layout.end()), matrices(rows.begin(), rows.end());
  matrices.insert(matrices.end(), outputs.begin(), outputs.end());
  for (const Index index : outputs) {
    matrices.push_back(both.add_index(shape.dimension(index)));
    std::ranges::replace(conjugate, index, matrices.back());
  }
  matrices = without_trivial(both, std::move(matrices));
  tensor::match(both, layout, conjugate, matrices, forward_);
  tensor::match(both, matrices, conjugate, layout, backward_);
}

StateReader::StateReader(const tensor::Shape& shape, std::span<const Index> layout,
                         std::span<const Index> rows, std::span<const std::vector<Term>> columns)
    : state_size_(shape.size(layout)),
      summary_size_(columns.size() * static_cast<std::size_t>(shape.size(rows))) {
  tensor::Axes axes;
  tensor::match(shape, layout, {}, without_trivial(shape, {rows.begin(), rows.end()}), axes);
  for (tensor::Axis& axis : axes) axis.stride.c *= columns.size();
  rows_.emplace(std::move(axes));
  for (const std::vector<Term>& terms : columns) {
    std::optional<tensor::OperatorSum>& sum = columns_.emplace_back();
    if (terms.size() == 1 && terms[0].first == 1.0 && terms[0].second.empty()) continue;
    sum.emplace(shape, layout);
    for (const Term& term : terms) add_hermitian_part(*sum, shape, term);
  }
}

std::array<const Complex*, 2> StateReader::images(const Arguments& arguments, std::size_t column,
                                                  bool known) const {
  const std::optional<tensor::OperatorSum>& sum = columns_[column];
  if (!sum) return arguments.states;
  Workspace& workspace = arguments.workspace;
  for (std::size_t part = 0; part < arguments.parts && !(known && workspace.column == column); ++part) {
    workspace.images[part].resize(state_size_);
    sum->apply(arguments.states[part], workspace.images[part].data(), workspace.scratch, arguments.model,
               arguments.workers);
  }
  workspace.column = column;
  return {workspace.images[0].data(), workspace.images[1].data()};
}

void StateReader::add_product(const Arguments& arguments, const tensor::Axes& axes, const Complex* a,
                              const Complex* b, std::span<Complex> sums, bool first) const {
  std::vector<Complex>& scratch = arguments.workspace.scratch;
  if (!first) scratch.resize(sums.size());
  tensor::multiply<Complex>(axes, {a, b, first ? sums.data() : scratch.data()},
                            {arguments.model, arguments.workers, static_cast<double>(state_size_ * side_)});
  if (!first) std::ranges::transform(sums, scratch, sums.begin(), std::plus());
}

void StateReader::read(const Arguments& arguments, std::array<double*, 2> summaries) const {
  Workspace& workspace = arguments.workspace;
  if (!rows_) {
    for (std::size_t part = 0; part < arguments.parts; ++part) {
      workspace.images[part].resize(state_size_);
      std::transform(arguments.states[part], arguments.states[part] + state_size_,
                     workspace.images[part].begin(), [](const Complex& z) { return std::conj(z); });
    }
    return tensor::for_each_product(arguments.parts, [&](std::size_t a, std::size_t b, std::size_t c) {
      add_product(arguments, forward_, arguments.states[a], workspace.images[b].data(),
                  {reinterpret_cast<Complex*>(summaries[c]), summary_size_ / 2}, b == 0);
    });
  }
  for (std::size_t part = 0; part < arguments.parts; ++part) std::fill_n(summaries[part], summary_size_, 0);
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const auto applied = images(arguments, column, false);
    tensor::for_each_product(arguments.parts, [&](std::size_t a, std::size_t b, std::size_t c) {
      rows_->add_overlaps(arguments.states[a], applied[b], summaries[c] + column,
                          arguments.model.tuning.vector_width);
    });
  }
}

void StateReader::pull_back(const Arguments& arguments, std::array<const double*, 2> gradients,
                            std::array<Complex*, 2> cotangents) const {
  Workspace& workspace = arguments.workspace;
  if (!rows_) {
    workspace.matrices.resize(summary_size_ / 2);
    return tensor::for_each_product(arguments.parts, [&](std::size_t a, std::size_t b, std::size_t c) {
      const auto* const weights = reinterpret_cast<const Complex*>(gradients[a]);
      for (std::size_t start = 0; start < workspace.matrices.size(); start += side_ * side_)
        for (std::size_t i = 0; i < side_; ++i)
          for (std::size_t j = 0; j < side_; ++j)
            workspace.matrices[start + i * side_ + j] =
                std::conj(weights[start + i * side_ + j]) + weights[start + j * side_ + i];
      add_product(arguments, backward_, workspace.matrices.data(), workspace.images[b].data(),
                  {cotangents[c], state_size_}, b == 0);
    });
  }
  for (std::size_t part = 0; part < arguments.parts; ++part)
    std::fill_n(cotangents[part], state_size_, Complex{});
  for (std::size_t column = columns_.size(); column-- > 0;) {
    bool weighed = false;
    for (std::size_t part = 0; part < arguments.parts; ++part)
      for (std::size_t at = column; !weighed && at < summary_size_; at += columns_.size())
        weighed = gradients[part][at] != 0;
    if (!weighed) continue;
    const auto applied = images(arguments, column, true);
    tensor::for_each_product(arguments.parts, [&](std::size_t a, std::size_t b, std::size_t c) {
      rows_->add_conjugates(2, gradients[a] + column, applied[b], cotangents[c],
                            arguments.model.tuning.vector_width);
    });
  }
}

}  // namespace qpn::engine
