#include "qpn/model.hpp"

#include <utility>

#include "api/access.hpp"
#include "base/linear/eigen_view.hpp"
#include "language/value/convert.hpp"
#include "qbn/qfactors.hpp"
#include "query/semantic_factor.hpp"
#include "write/emit/emit.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

void run_checked(Session& session, const std::function<void()>& step) {
  qpn::run_checked(session.diagnostics, session.sources, step);
}

Eigen::MatrixXcd eigen_of(const Value& value) {
  if (value.is_list() && value.size() == 0) return {};
  const auto matrix = value.number() != nullptr ? Matrix(1, 1, {*value.number()}) : as_columns(value);
  return view(matrix);
}

Answer answer_of(const Result& result) {
  Answer answer{.names = scope_of(result.names).variables, .log_evidence = result.log_evidence};
  for (std::size_t row = 0; row < result.assignment_count; ++row)
    answer.assignments.push_back(result.positions(row));
  if (result.layout == Result::Layout::marginals) {
    const double* next = result.values.numbers().data();
    for (const auto& name : result.names)
      answer.values.push_back(eigen_of(Value::numbers({std::exchange(next, next + name.sort.size()), next})));
    return answer;
  }
  for (std::size_t row = 0; row < result.values.size(); ++row)
    answer.values.push_back(result.values.is_missing(row) ? Eigen::MatrixXcd()
                                                          : eigen_of(result.values.at(row)));
  return answer;
}

std::shared_ptr<Session> opened(const std::string& path, SessionOptions options) {
  auto session = std::make_shared<Session>(std::move(options));
  run_checked(*session, [&] { session->open(path); });
  return session;
}

}  // namespace

void run_checked(Diagnostics& diagnostics, const Sources& sources, const std::function<void()>& step) {
  attempt(diagnostics, {}, step);
  const auto found = std::exchange(diagnostics, {});
  if (found.reports() == 0) return;
  if (found.empty())
    throw ModelError("value", "this net has an error, which was reported when it was first used");
  std::string report;
  for (const auto& diagnostic : found.all()) report += diagnostic_text(diagnostic, sources, {});
  throw ModelError(std::string(name_of(found.all()[0].code)), report);
}

SessionOptions session_options_of(const ModelOptions& options) {
  return {.program = {.constants = options.constants, .noise = options.noise},
          .engine = {.threads = options.threads, .memory = options.memory},
          .seed = options.seed};
}

Net NetAccess::make(std::shared_ptr<Session> session, InstancePtr instance) {
  return Net(std::make_shared<const Net::State>(Net::State{std::move(session), std::move(instance)}));
}

double Answer::number(std::size_t row) const {
  if (row >= values.size() || values[row].size() != 1 || std::abs(values[row](0, 0).imag()) >= tolerance)
    throw ModelError("value", "this row of the answer is not a real number");
  return values[row](0, 0).real();
}

std::string Net::title() const { return state_->instance->title(); }

std::string Net::sequent() const { return describe(state_->instance->sequent(), SIZE_MAX); }

Answer Net::query(const std::string& expression) const {
  Answer answer;
  run_checked(*state_->session,
              [&] { answer = answer_of(state_->session->ask(state_->instance, expression, "<query>")); });
  return answer;
}

QFactor Net::semantics() const {
  QFactor factor;
  run_checked(*state_->session,
              [&] { factor = semantic_factor(*state_->instance, state_->session->engine); });
  return factor;
}

std::string Net::program() const {
  std::string text;
  run_checked(*state_->session, [&] { text = program_text(*state_->instance->component, Stage::qbn); });
  return text;
}

Model Model::load(const std::string& path, const ModelOptions& options) {
  return Model(opened(path, session_options_of(options)));
}

Model Model::parse(const std::string& text, const ModelOptions& options) {
  static constexpr auto origin = "<text>";
  auto settings = session_options_of(options);
  settings.program.loader = [text](const std::string& path) {
    return path == origin ? text : read_file(path);
  };
  return Model(opened(origin, std::move(settings)));
}

Net Model::net(const std::string& name) const {
  InstancePtr instance;
  run_checked(*session_, [&] { instance = session_->net(name, "<net>"); });
  return NetAccess::make(session_, std::move(instance));
}

}  // namespace qpn
