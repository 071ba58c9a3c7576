#include "query/bound/solvers/semidefinite.hpp"

#include <dsdp5.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <tuple>

#include "base/interrupt.hpp"
#include "base/lazy_library.hpp"
#include "query/bound/progress.hpp"
#include "query/bound/solvers/dsdp_status.hpp"

namespace qpn::bound {
namespace {

struct Dsdp {
  LazyLibrary library{QPN_DSDP_LIBRARY};
  QPN_LAZY_FUNCTION(DSDPCreate);
  QPN_LAZY_FUNCTION(DSDPDestroy);
  QPN_LAZY_FUNCTION(DSDPCreateSDPCone);
  QPN_LAZY_FUNCTION(SDPConeSetBlockSize);
  QPN_LAZY_FUNCTION(SDPConeSetASparseVecMat);
  QPN_LAZY_FUNCTION(SDPConeSetXArray);
  QPN_LAZY_FUNCTION(DSDPCreateLPCone);
  QPN_LAZY_FUNCTION(LPConeSetData);
  QPN_LAZY_FUNCTION(LPConeGetXArray);
  QPN_LAZY_FUNCTION(DSDPSetDualObjective);
  QPN_LAZY_FUNCTION(DSDPSetGapTolerance);
  QPN_LAZY_FUNCTION(DSDPSetPotentialParameter);
  QPN_LAZY_FUNCTION(DSDPSetR0);
  QPN_LAZY_FUNCTION(DSDPSetZBar);
  QPN_LAZY_FUNCTION(DSDPSetMonitor);
  QPN_LAZY_FUNCTION(DSDPGetDualityGap);
  QPN_LAZY_FUNCTION(DSDPSetConvergenceFlag);
  QPN_LAZY_FUNCTION(DSDPSetup);
  QPN_LAZY_FUNCTION(DSDPSolve);
  QPN_LAZY_FUNCTION(DSDPComputeX);
  QPN_LAZY_FUNCTION(DSDPGetY);
};

const Dsdp& dsdp() {
  static const Dsdp functions;
  return functions;
}

/// DSDP keeps state in static variables, so one thread solves at a time.
std::timed_mutex dsdp_turn;

/// The gap between the two objectives at which the solver stops, for data of size 1.
constexpr double wanted_gap = 1e-8;

/// DSDP calls this after each iteration. An exception must not pass through it, and waits in `stop`.
int watch_iteration(DSDP solver, void* stop) {
  try {
    double gap = 1;
    dsdp().DSDPGetDualityGap(solver, &gap);
    report_progress(gap > 0 ? std::log(gap) / std::log(wanted_gap) : 0);
  } catch (...) {
    *static_cast<std::exception_ptr*>(stop) = std::current_exception();
    dsdp().DSDPSetConvergenceFlag(solver, DSDP_USER_TERMINATION);
  }
  return 0;
}

/// A program as DSDP takes it: blocks of one row form its linear cone. It reads our arrays until it is
/// destroyed.
class DsdpProblem {
 public:
  explicit DsdpProblem(const SemidefiniteProgram& program) : program_(program) {
    const auto variables = static_cast<int>(program.gains.size());
    DSDP created = nullptr;
    note(dsdp().DSDPCreate(variables, &created));
    solver_.reset(created);
    for (const auto size : program.sizes) {
      numbers_.push_back(size == 1 ? scalars_++ : blocks_++);
      solution_.dual.emplace_back(size * (size + 1) / 2);
    }
    if (blocks_ > 0 && !failed_) note(dsdp().DSDPCreateSDPCone(created, blocks_, &cone_));
    if (!failed_) note(dsdp().DSDPCreateLPCone(created, &linear_cone_));
    if (failed_) return;
    for (std::size_t block = 0; block < program.sizes.size(); ++block)
      if (program.sizes[block] > 1)
        note(dsdp().SDPConeSetBlockSize(cone_, numbers_[block], static_cast<int>(program.sizes[block])));
    add_matrix(0, program.constant, 1);
    for (int i = 0; i < variables; ++i) {
      add_matrix(i + 1, program.matrices[i], -1);
      note(dsdp().DSDPSetDualObjective(created, i + 1, program.gains[i]));
    }
    note(dsdp().LPConeSetData(linear_cone_, scalars_, starts_.data(), linear_.places.data(),
                              linear_.values.data()));
  }

  std::optional<SemidefiniteSolution> solve() && {
    if (failed_) return std::nullopt;
    auto* solver = solver_.get();
    std::exception_ptr stop;
    note(dsdp().DSDPSetMonitor(solver, watch_iteration, &stop));
    note(dsdp().DSDPSetGapTolerance(solver, wanted_gap));
    // DSDP's own start is 1e13 away, and takes half of its iterations to come back from.
    double size = 1;
    for (const auto& entry : program_.constant) size += std::abs(entry.value);
    note(dsdp().DSDPSetR0(solver, 2 * size));
    for (const double gain : program_.gains) size += std::abs(gain);
    note(dsdp().DSDPSetZBar(solver, 100 * size));
    // DSDP's choice for small programs. It saves large ones a fifth of their iterations too.
    note(dsdp().DSDPSetPotentialParameter(solver, 5));
    for (std::size_t block = 0; block < program_.sizes.size(); ++block)
      if (auto& x = solution_.dual[block]; x.size() > 1)
        note(dsdp().SDPConeSetXArray(cone_, numbers_[block], static_cast<int>(program_.sizes[block]),
                                     x.data(), static_cast<int>(x.size())));
    if (!failed_) note(dsdp().DSDPSetup(solver));
    guard_inversions(dsdp().library);
    for (const auto step : {dsdp().DSDPSolve, dsdp().DSDPComputeX})
      if (!failed_ && !stop) note(step(solver));
    if (stop) std::rethrow_exception(stop);
    if (!failed_) read_solution();
    return failed_ ? std::nullopt : std::optional(std::move(solution_));
  }

 private:
  struct Arrays {
    std::vector<int> places;
    std::vector<double> values;
  };

  void note(int status) { failed_ = failed_ || status != 0; }

  void add_matrix(int variable, SemidefiniteProgram::Sparse entries, double sign) {
    // DSDP announces on standard output when its Schur matrix is sparse. So the first linear inequality, 1 >=
    // 0, lists every variable, which makes that matrix dense.
    linear_.places.push_back(0);
    linear_.values.push_back(variable == 0 ? 1 : 0);
    std::ranges::sort(entries, {}, [](const auto& entry) { return std::tuple(entry.block, entry.place); });
    for (auto entry = entries.begin(); entry != entries.end();) {
      const auto block = entry->block;
      const auto size = static_cast<int>(program_.sizes[block]);
      auto& arrays = size == 1 ? linear_ : matrices_.emplace_back();
      while (entry != entries.end() && entry->block == block) {
        const auto place = entry->place;
        double value = 0;
        for (; entry != entries.end() && entry->block == block && entry->place == place; ++entry)
          value += entry->value;
        if (value == 0) continue;
        arrays.places.push_back(size == 1 ? numbers_[block] : static_cast<int>(place));
        arrays.values.push_back(sign * value);
      }
      if (size > 1 && !arrays.values.empty())
        note(dsdp().SDPConeSetASparseVecMat(cone_, numbers_[block], variable, size, 1, 0,
                                            arrays.places.data(), arrays.values.data(),
                                            static_cast<int>(arrays.values.size())));
    }
    starts_.push_back(static_cast<int>(linear_.places.size()));
  }

  void read_solution() {
    solution_.y.resize(program_.gains.size());
    note(dsdp().DSDPGetY(solver_.get(), solution_.y.data(), static_cast<int>(solution_.y.size())));
    double* scalars = nullptr;
    int count = 0;
    note(dsdp().LPConeGetXArray(linear_cone_, &scalars, &count));
    const auto is_finite = [](const std::vector<double>& list) {
      return std::ranges::all_of(list, [](double number) { return std::isfinite(number); });
    };
    for (std::size_t block = 0; block < program_.sizes.size() && scalars != nullptr; ++block)
      if (program_.sizes[block] == 1) solution_.dual[block][0] = scalars[numbers_[block]];
    failed_ = failed_ || !is_finite(solution_.y) || !std::ranges::all_of(solution_.dual, is_finite);
  }

  const SemidefiniteProgram& program_;
  SemidefiniteSolution solution_;
  /// Each block's position in its cone.
  std::vector<int> numbers_;
  int blocks_ = 0, scalars_ = 1;
  std::deque<Arrays> matrices_;
  Arrays linear_;
  std::vector<int> starts_{0};
  bool failed_ = false;
  SDPCone cone_ = nullptr;
  LPCone linear_cone_ = nullptr;
  std::unique_ptr<DSDP_C, int (*)(DSDP)> solver_{nullptr, dsdp().DSDPDestroy};
};

}  // namespace

std::optional<SemidefiniteSolution> solve(const SemidefiniteProgram& program) {
  std::unique_lock turn(dsdp_turn, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(20))) check_interrupt();
  return DsdpProblem(program).solve();
}

}  // namespace qpn::bound
