#include "query/prepared/swept_query.hpp"

#include <algorithm>

#include "engine/precision/exact_tables.hpp"
#include "language/value/tails.hpp"
#include "query/prepared/captures.hpp"
#include "query/prepared/traced_subject.hpp"

namespace qpn {
namespace {

/// Whether two values are alike but for real numbers.
bool have_one_shape(const Value& a, const Value& b) {
  if (a.is_number() || b.is_number()) return a.is_number() && b.is_number();
  if (a.is_ket() != b.is_ket() || a.is_vector() != b.is_vector() || a.is_matrix() != b.is_matrix() ||
      a.size() != b.size() || a.weight() != b.weight())
    return false;
  for (std::size_t i = 0; !a.is_vector() && !a.is_matrix() && i < a.size(); ++i)
    if (!have_one_shape(a.at(i), b.at(i))) return false;
  return true;
}

void add_items(Items& items, const Value& nested, std::size_t depth) {
  if (depth == 0) return items.add(nested);
  for (std::size_t i = 0; i < nested.size(); ++i) add_items(items, nested.at(i), depth - 1);
}

}  // namespace

bool SweptQuery::read_point(const Scope& scope) {
  const auto locals = visible_locals(scope);
  bool is_same = locals.size() == variables_.size();
  variables_.resize(locals.size());
  point_.clear();
  for (std::size_t i = 0; i < locals.size(); ++i) {
    const auto& value = locals[i]->value;
    const bool is_input = is_made_of_reals(value);
    if (is_input)
      for (const auto number : tracing::numbers_in(value)) point_.push_back(number.real());
    is_same = is_same && (is_input ? is_made_of_reals(variables_[i]) && have_one_shape(value, variables_[i])
                                   : value == variables_[i]);
    variables_[i] = value;
  }
  return is_same;
}

std::vector<Value> SweptQuery::record(const tracing::Recording& recording, const Scope& scope,
                                      double points) {
  const auto locals = visible_locals(scope);
  std::vector<Value> traced;
  std::size_t next = 0;
  for (const auto* local : locals) {
    std::vector<tracing::Term> terms(is_made_of_reals(local->value) ? tracing::numbers_in(local->value).size()
                                                                    : 0);
    for (auto& term : terms) term = recording->input(next++);
    traced.push_back(terms.empty() ? local->value : recording.like(local->value, terms));
  }
  auto inside = scope;
  for (auto i = locals.size(); i-- > 0;) inside = inside.with(locals[i]->name, traced[i], locals[i]->is_net);
  // The innermost variable comes first, and is the one that changes at each point.
  const auto check_worth = [&] {
    if (!traced[0].holds_traced() || recording->pinned_inputs()[0]) throw NotWorthTracing();
  };
  check_worth();
  net_ = program_.instantiate(query_.net, inside);
  check_worth();
  if (!depends_on_tape(Value(net_))) throw NotWorthTracing();

  TracedSubject subject(net_, {&program_, &query_.net, inside}, engine_, recording, Digits::six, points);
  // A contraction that takes longer than elaborating its net gains nothing, and the engine may do it
  // better.
  constexpr double nanoseconds_per_link = 3e3, least_nanoseconds = 2e5;
  subject.contractions.most_nanoseconds =
      least_nanoseconds + nanoseconds_per_link * static_cast<double>(net_->component->unrolled_links);
  std::vector outputs{subject.value(*query_.expr, inside)};
  if (layout_ && layout_->log_evidence) outputs.push_back(subject.log_evidence());
  check_worth();
  // A derivative has the net on a tape of its own.
  if (!subject.has_used_tables() && recording->is_estimated()) recording->skip_table_checks();
  return outputs;
}

bool SweptQuery::trace(const Scope& scope, double points) {
  function_.emplace(program_, [this, scope, points](const tracing::Recording& recording) {
    return record(recording, scope, points);
  });
  points_to_skip_ = next_pause_;
  next_pause_ = 4 * next_pause_ + 3;
  successes_ = 0;
  try {
    function_->evaluate(point_);
    return true;
  } catch (const NotWorthTracing&) {
    points_to_skip_ = SIZE_MAX;
  } catch (const Error& error) {
    if (error.diagnostic.code == Code::limit) points_to_skip_ = SIZE_MAX;
  } catch (const AlreadyReported&) {
    points_to_skip_ = SIZE_MAX;
  }
  function_.reset();
  return false;
}

std::optional<Result> SweptQuery::replayed() {
  const auto title = title_at(*net_, [&](const Value& argument) { return function_->value_now(argument); });
  if (wants_exact_tables_ || !function_->has_six_digits()) return std::nullopt;
  const auto outputs = function_->outputs();
  auto result = layout_ ? *layout_ : plain_result(outputs[0]);
  if (layout_) add_items(result.values, outputs[0], result.names.size());
  if (result.log_evidence) result.log_evidence = outputs[1].number()->real();
  result.net_title = title;
  return result;
}

Result SweptQuery::answer(const Scope& scope, double points, const Ask& ask) {
  // A trace costs a few usual points.
  constexpr std::size_t fewest_points = 8;
  const auto* call = query_.expr->as<syntax::Call>();
  const bool is_table = is_form(*query_.expr, scope) && call->callee.text.text() != "derivative";
  if (points < fewest_points || query_.net.arguments.empty() ||
      (is_table && !is_traced_form(call->callee.text.text())) || (!function_ && points_to_skip_ == SIZE_MAX))
    return ask();
  const bool is_same = read_point(scope);
  // Only a point that is asked by itself has its tables in 256 bits.
  wants_exact_tables_ = false;
  const ExactTables none([this](unsigned) {
    wants_exact_tables_ = true;
    return ExactTables::Found();
  });
  // The inputs of a tape are doubles.
  if (std::ranges::any_of(variables_,
                          [](const Value& value) { return tails::has_slight_rest(tails::apart(value)); })) {
    function_.reset();
    return ask();
  }
  if (function_ && is_same && function_->replay(point_) == tracing::Verdict::holds) {
    if (auto result = replayed()) {
      if (++successes_ >= fewest_points) points_to_skip_ = next_pause_ = 0;
      return *std::move(result);
    }
    // A query whose digits are always in doubt only pays twice.
    if (successes_ == 0) function_.reset();
    successes_ /= 2;
    return ask();
  }
  function_.reset();
  if (points_to_skip_ > 0) {
    --points_to_skip_;
    return ask();
  }
  if (is_table) {
    auto result = ask();
    layout_ = result;
    layout_->values = {};
    trace(scope, points);
    return result;
  }
  // This reports what is wrong or doubtful in the net, which a trace keeps to itself.
  program_.instantiate(query_.net, scope);
  auto result = trace(scope, points) ? replayed() : std::nullopt;
  return result ? *std::move(result) : ask();
}

}  // namespace qpn
