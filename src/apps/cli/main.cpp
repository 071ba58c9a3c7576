#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "apps/cli/batch.hpp"
#include "apps/cli/process.hpp"
#include "apps/cli/reformat.hpp"
#include "apps/lsp/server.hpp"
#include "apps/repl/repl.hpp"
#include "base/stack.hpp"

namespace {

int run(int count, char** words) {
  qpn::prepare_process();
  const auto parsed = qpn::parse_options(count, words);
  if (const auto* status = std::get_if<int>(&parsed)) return *status;
  const auto& options = std::get<qpn::Options>(parsed);
  if (options.reformat) return qpn::reformat(options);
  if (options.language_server) return qpn::lsp::serve(std::cin, std::cout);
  if (options.interactive)
    return qpn::repl::run(qpn::model_options(options), options.files.empty() ? "" : options.files[0],
                          options.net, options.evidence);
  qpn::Batch batch(options);
  qpn::cancel_on_interrupt(batch.context, true);
  const int status = batch.run();
  // A shell stops its own loop only if the command dies of the signal.
  if (batch.context.cancelled) std::raise(SIGINT);
  // Exiting from here spares freeing a large net piece by piece.
  std::exit(status);
}

}  // namespace

int main(int count, char** words) {
  int status = 0;
  qpn::on_deep_stack([&] { status = run(count, words); });
  return status;
}
