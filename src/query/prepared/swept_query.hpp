#pragma once

#include <optional>

#include "query/prepared/traced_function.hpp"
#include "query/result.hpp"
#include "query/subject.hpp"

namespace qpn {

/// One query inside a sweep. Where the sweep's variables only change numbers, the query is traced once, and
/// each later point refills the tables. Any other point, and any that leaves a digit in doubt, is asked as
/// usual.
class SweptQuery {
 public:
  using Ask = std::function<Result()>;

  SweptQuery(Program& program, Engine& engine, const syntax::Query& query)
      : program_(program), engine_(engine), query_(query) {}
  SweptQuery(const SweptQuery&) = delete;
  SweptQuery& operator=(const SweptQuery&) = delete;

  /// The result at a point, with its net's title. `points` is about how many there are in all.
  Result answer(const Scope& scope, double points, const Ask& ask);

 private:
  /// Reads the point from the scope, and tells whether all else in it is as when it was traced.
  bool read_point(const Scope& scope);
  bool trace(const Scope& scope, double points);
  std::vector<Value> record(const tracing::Recording& recording, const Scope& scope, double points);
  std::optional<Result> replayed();

  Program& program_;
  Engine& engine_;
  const syntax::Query& query_;
  std::optional<TracedFunction> function_;
  std::vector<Value> variables_;
  std::vector<double> point_;
  /// The net as it was traced.
  InstancePtr net_;
  /// For a form that stands alone, its result where it was traced, which has its axes.
  std::optional<Result> layout_;
  /// Tracing is put off for ever longer while it does not pay.
  std::size_t points_to_skip_ = 0;
  std::size_t next_pause_ = 0;
  std::size_t successes_ = 0;
  bool wants_exact_tables_ = false;
};

}  // namespace qpn
