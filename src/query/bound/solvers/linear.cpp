#include "query/bound/solvers/linear.hpp"

#include <Clp_C_Interface.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "base/interrupt.hpp"
#include "base/lazy_library.hpp"

namespace qpn::bound {
namespace {

struct Clp {
  LazyLibrary library{QPN_CLP_LIBRARY};
  QPN_LAZY_FUNCTION(Clp_newModel);
  QPN_LAZY_FUNCTION(Clp_deleteModel);
  QPN_LAZY_FUNCTION(Clp_setLogLevel);
  QPN_LAZY_FUNCTION(Clp_scaling);
  QPN_LAZY_FUNCTION(Clp_setPrimalTolerance);
  QPN_LAZY_FUNCTION(Clp_setDualTolerance);
  QPN_LAZY_FUNCTION(Clp_setMaximumIterations);
  QPN_LAZY_FUNCTION(Clp_loadProblem);
  QPN_LAZY_FUNCTION(Clp_addColumns);
  QPN_LAZY_FUNCTION(Clp_chgObjCoefficients);
  QPN_LAZY_FUNCTION(Clp_primal);
  QPN_LAZY_FUNCTION(Clp_status);
  QPN_LAZY_FUNCTION(Clp_getColSolution);
  QPN_LAZY_FUNCTION(Clp_getRowPrice);
  QPN_LAZY_FUNCTION(Clp_getObjValue);
};

const Clp& clp() {
  static const Clp functions;
  return functions;
}

/// CoinUtils keeps counters in static variables, so one thread pivots at a time.
std::mutex clp_turn;

}  // namespace

LinearProgram::LinearProgram(std::span<const double> row_sums)
    : model_(clp().Clp_newModel(), clp().Clp_deleteModel), rows_(row_sums.size()) {
  constexpr double allowed_violation = 1e-10;
  auto* model = model_.get();
  clp().Clp_setLogLevel(model, 0);
  // Our entries are near 1 already, and without scaling, small integer problems get exact answers.
  clp().Clp_scaling(model, 0);
  clp().Clp_setPrimalTolerance(model, allowed_violation);
  clp().Clp_setDualTolerance(model, allowed_violation);
  clp().Clp_loadProblem(model, 0, static_cast<int>(rows_), starts_.data(), nullptr, nullptr, nullptr, nullptr,
                        nullptr, row_sums.data(), row_sums.data());
}

void LinearProgram::add_column(std::span<const Term> entries, double cost, double lowest, double highest) {
  constexpr double unbounded = std::numeric_limits<double>::max();
  for (const auto& entry : entries) {
    if (entry.value == 0) continue;
    indices_.push_back(static_cast<int>(entry.index));
    values_.push_back(entry.value);
  }
  starts_.push_back(static_cast<int>(indices_.size()));
  costs_.push_back(cost);
  lowest_.push_back(std::max(lowest, -unbounded));
  highest_.push_back(std::min(highest, unbounded));
}

void LinearProgram::pass_columns() {
  if (lowest_.empty()) return;
  clp().Clp_addColumns(model_.get(), static_cast<int>(lowest_.size()), lowest_.data(), highest_.data(),
                       &costs_[costs_.size() - lowest_.size()], starts_.data(), indices_.data(),
                       values_.data());
  starts_.resize(1);
  indices_.clear();
  for (auto* list : {&values_, &lowest_, &highest_}) list->clear();
}

void LinearProgram::scale_costs(std::size_t columns, double factor) {
  pass_columns();
  for (std::size_t i = 0; i < columns; ++i) costs_[i] *= factor;
  clp().Clp_chgObjCoefficients(model_.get(), costs_.data());
}

bool LinearProgram::solve() {
  // The simplex method takes a few pivots for each row, and far more only if it cycles.
  constexpr std::size_t pivots_per_turn = 1000, most_pivots_per_row = 1000;
  constexpr int optimal = 0, out_of_pivots = 3;
  pass_columns();
  clp().Clp_setMaximumIterations(model_.get(), pivots_per_turn);
  for (std::size_t pivots = 0; pivots < most_pivots_per_row * (rows_ + 10); pivots += pivots_per_turn) {
    check_interrupt();
    const std::scoped_lock turn(clp_turn);
    clp().Clp_primal(model_.get(), 0);
    if (const int status = clp().Clp_status(model_.get()); status != out_of_pivots) return status == optimal;
  }
  return false;
}

std::span<const double> LinearProgram::weights() const {
  return {clp().Clp_getColSolution(model_.get()), costs_.size()};
}

std::span<const double> LinearProgram::prices() const { return {clp().Clp_getRowPrice(model_.get()), rows_}; }

double LinearProgram::cost() const { return clp().Clp_getObjValue(model_.get()); }

}  // namespace qpn::bound
