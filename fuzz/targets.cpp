#include "targets.hpp"

#include <sstream>
#include <stdexcept>
#include <string>

#include "apps/lsp/transport.hpp"
#include "language/elaborate/program.hpp"
#include "read/records/observations.hpp"
#include "read/records/reader.hpp"

namespace qpn::fuzz {
namespace {

constexpr const char* model_path = "model.uai";

void require_places(const Diagnostics& diagnostics, const Sources& sources) {
  for (const auto& diagnostic : diagnostics.all()) {
    const auto span = diagnostic.span;
    if (!span.known() || span.begin > span.end || span.end > sources.file(span.file).text().size())
      throw std::logic_error("an error has no place in its file: " + diagnostic.message);
  }
}

/// Reads and checks a file, without running its queries. It can import only a few small files.
bool check_file(std::string_view extension, std::string_view bytes) {
  const auto input_path = "input." + std::string(extension);
  const auto loader = [&](const std::string& path) -> std::string {
    if (path == input_path) return std::string(bytes);
    if (path == model_path) return "BAYES 2 2 3 2 1 0 1 1 2 1 0 3 1 0 0";
    if (path == "shots.csv") return "M,wait,count\n0,0.5,7\n1,0.5,3\n,1,2\n";
    if (path == "circuit.qasm")
      return "input float t; qubit[2] q; bit[2] c; reset q; rx(t) q[0]; cx q[0], q[1]; delay[9dt] q; c = "
             "measure q;";
    throw Error(Code::import, "there is no such file");
  };
  Sources sources;
  Diagnostics diagnostics;
  Program program(sources, diagnostics, {.loader = loader});
  attempt(diagnostics, {}, [&] {
    const auto& file = program.open(extension == "evid" ? model_path : input_path);
    if (!diagnostics.empty() || file.last_net == nullptr) return;
    const auto net = program.instantiate({file.last_net}, {}, {});
    qbn_of(*net->component);
    if (extension == "evid") import_evidence(sources.add(input_path, std::string(bytes)), net->sequent());
  });
  require_places(diagnostics, sources);
  return diagnostics.empty();
}

/// Reads records in short blocks, as the cells of some names.
bool read_records(std::string_view bytes) {
  const std::vector<Variable> names{
      {Name(Symbol("Dose")), Sort::range(0, 3)},
      {Name(Symbol("Area")), Sort::of({Label("EU"), Label("NA"), Label("0.5")})},
      {Name(Symbol("S"), std::vector{0, 1}), Sort()}};
  Sources sources;
  Diagnostics diagnostics;
  attempt(diagnostics, {}, [&] {
    RecordReader reader("input.csv", bytes_of(bytes), &sources);
    for (auto block = reader.next(3); block.size() > 0; block = reader.next(3)) {
      const auto observations = observations_of(block, names, {{NameId(0)}});
      counts_of(block, observations);
      for (std::size_t at = 0; at < observations.values.size(); ++at) {
        const auto& variable =
            names[static_cast<std::size_t>(observations.names[at % observations.names.size()])];
        if (observations.values[at] != Observations::unobserved &&
            observations.values[at] >= variable.sort.size())
          throw std::logic_error("a cell is outside its sort");
      }
    }
  });
  // An error about the whole file, such as that it is empty, has no line.
  if (!diagnostics.empty() && diagnostics.all().front().span.known()) require_places(diagnostics, sources);
  return diagnostics.empty();
}

/// Each message that is read must survive being written and read again.
bool read_messages(std::string_view bytes) {
  std::istringstream input{std::string(bytes)};
  bool any = false;
  while (const auto body = lsp::read_message(input)) {
    std::stringstream echo;
    lsp::write_message(echo, *body);
    if (lsp::read_message(echo) != body) throw std::logic_error("a message changed on its way back");
    any = true;
  }
  return any;
}

}  // namespace

bool run(std::string_view target, std::string_view bytes) {
  if (target == "csv") return read_records(bytes);
  return target == "lsp" ? read_messages(bytes) : check_file(target, bytes);
}

}  // namespace qpn::fuzz
