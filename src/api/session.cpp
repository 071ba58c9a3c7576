#include "api/session.hpp"

#include <fmt/format.h>

#include "language/value/work.hpp"
#include "syntax/parse.hpp"

namespace qpn {

Session::Session(SessionOptions options)
    : program(sources, diagnostics, std::move(options.program)),
      engine(std::move(options.engine)),
      runner(program, engine, options.seed) {}

void Session::open(const std::string& path) { file_ = &program.open(path); }

File& Session::file() {
  if (file_ == nullptr) file_ = &program.new_file("");
  return *file_;
}

InstancePtr Session::net(const std::string& text, const std::string& origin) {
  Work::reset();
  if (!text.empty())
    return program.instantiate(syntax::parse_net_ref(sources.add(origin, text)), file().scope());
  if (file().last_net == nullptr)
    throw Error(Code::unbound, fmt::format("`{}` has no net without parameters", file().path))
        .hint("choose one with its arguments, as in `--net 'chain(8)'`");
  return program.instantiate({file().last_net}, {}, {});
}

Result Session::ask(const InstancePtr& subject, const std::string& text, const std::string& origin) {
  return runner.ask(subject, syntax::parse_expression(sources.add(origin, text)), file().scope());
}

void Session::check_syntax(const std::string& text, const std::string& origin) {
  syntax::parse_expression(sources.add(origin, text));
}

void Session::observe(const InstancePtr& subject, const std::string& evidence_path) {
  std::vector<Question::Observation> evidence;
  for (const auto& [name, value] :
       import_evidence(sources.add(evidence_path, program.options.loader(evidence_path)), subject->sequent()))
    evidence.push_back({name, value});
  runner.set_evidence(subject, std::move(evidence));
}

}  // namespace qpn
