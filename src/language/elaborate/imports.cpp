// Where a program's files come from: the disk, the standard library and other tools.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/identity.hpp"
#include "base/scoped_value.hpp"
#include "language/elaborate/program.hpp"
#include "language/value/work.hpp"
#include "syntax/parse.hpp"
#include "syntax/standard.hpp"

namespace qpn {
namespace {

namespace fs = std::filesystem;

void bring_in(File& file, const File& other) {
  file.values.import(other.values, file.declared);
  file.labels.import(other.labels, file.declared);
  file.types.import(other.types, file.declared);
  file.nets.import(other.nets, file.declared);
}

}  // namespace

Symbol model_name(const std::string& path) {
  const auto name = fs::path(path).filename().string();
  return Symbol(name.substr(0, name.find('.', 1)));
}

File& Program::new_file(std::string path) {
  const auto* prelude = standard_module("prelude");
  auto& file = files_.emplace_back();
  file.path = std::move(path);
  if (prelude != nullptr) bring_in(file, *prelude);
  ++file.declared;
  return file;
}

const File* Program::standard_module(const std::string& name) {
  const auto [entry, is_new] = loaded_.emplace("std." + name, nullptr);
  if (!is_new) return entry->second;
  auto module = syntax::load_standard_module(name, sources);
  if (!module) return nullptr;
  auto& file = new_file(entry->first);
  file.is_standard = true;
  declare(file, std::move(*module));
  return entry->second = &file;
}

File& Program::open(const std::string& path) {
  auto& file = new_file(path);
  main_ = &file;
  attempt(*diagnostics, {}, [&] {
    if (!options.noise.empty() && !is_circuit(path))
      throw Error(Code::import, "`--noise` is for OpenQASM files")
          .hint("in a program, write `import \"file.qasm\" as name with CHANNEL;`");
    if (is_foreign(path)) {
      TablePtr noise;
      if (!options.noise.empty()) {
        const auto channel = syntax::parse_net_ref(sources.add("--noise", options.noise));
        const auto* library = find_net(channel.name.text, file.scope()) ? nullptr : standard_module("noise");
        noise = noise_table(channel, library != nullptr ? library->scope() : file.scope());
      }
      import_model(file, path, {model_name(path), {}}, noise);
      ++file.declared;
    } else {
      const auto& text = sources.add(path == "-" ? "<stdin>" : path, options.loader(path));
      importing_ = {identity_of(path)};
      declare(file, syntax::parse_module(text, *diagnostics));
      importing_.clear();
    }
    for (const auto& given : options.constants) {
      const auto* found = file.values.find(Symbol(given.first), SIZE_MAX, true);
      if (found != nullptr && (*found)->function == nullptr) continue;
      std::vector<std::string> names;
      file.values.list(SIZE_MAX, names);
      throw with_suggestion(
          {Code::unbound, fmt::format("`{}` declares no constant `{}` to replace", path, given.first)},
          given.first, names, {});
    }
  });
  return file;
}

void Program::import(File& file, const syntax::Import& import) {
  const auto path = (fs::path(file.path).parent_path() / import.path).string();
  const auto reports = diagnostics->reports();
  attempt(*diagnostics, import.path_span, [&] {
    if (!import.is_standard && is_foreign(path)) {
      const auto name = import.alias.value_or(syntax::Identifier{model_name(path), import.path_span});
      if (!attempt(*diagnostics, import.path_span, [&] {
            import_model(file, path, name, import.noise ? noise_table(*import.noise, file.scope()) : nullptr);
          }))
        declare_broken(file, name);
      return;
    }
    if (import.alias || import.noise)
      throw Error(
          Code::import,
          "`as` and `with` are for other tools' files; a .qpn file brings its nets under their own names");
    const auto* other = import.is_standard ? standard_module(import.path) : &load(path == "-" ? "./-" : path);
    if (other == nullptr) {
      const auto names = syntax::standard_module_names();
      throw Error(Code::import, fmt::format("there is no standard module `std.{}`", import.path))
          .hint(fmt::format("the modules are {}", fmt::join(names, ", ")));
    }
    bring_in(file, *other);
  });
  if (diagnostics->reports() != reports) file.is_incomplete = true;
}

const File& Program::load(const std::string& path) {
  const auto identity = identity_of(path);
  if (const auto start = std::ranges::find(importing_, identity); start != importing_.end()) {
    std::string cycle;
    for (auto step = start; step != importing_.end(); ++step)
      cycle += fs::path(*step).filename().string() + " → ";
    throw Error(Code::limit,
                "these files import each other without end: " + cycle + fs::path(path).filename().string())
        .hint("move what they share to a third file");
  }
  if (const auto found = loaded_.find(identity); found != loaded_.end()) return *found->second;
  constexpr std::size_t levels_per_file = 4;
  const Work::Descent descent(levels_per_file);
  const auto& text = sources.add(path, options.loader(path));
  auto& file = new_file(path);
  importing_.push_back(identity);
  declare(file, syntax::parse_module(text, *diagnostics));
  importing_.pop_back();
  return *(loaded_[identity] = &file);
}

void Program::import_model(File& file, const std::string& path, const syntax::Identifier& name,
                           TablePtr noise) {
  const auto& text = sources.add(path, options.loader(path));
  const ImportOptions how{
      [&](std::string_view gate_name, std::span<const double> values) { return gate(gate_name, values); },
      std::move(noise)};
  // The importer asks for gates by the thousand, and counts on equal requests giving one table.
  const ScopedValue keeping(keeps_instances_, true);
  declare_net(file, {.name = name,
                     .plain = std::make_shared<const Instance>(
                         qpn::import_model(text, std::string(name.text.text()), how))});
}

TablePtr Program::noise_table(const syntax::NetRef& channel, const Scope& scope) {
  const auto instance = instantiate(channel, scope);
  if (!instance->table || instance->table->shape != Shape{.quantum_in = {2}, .quantum_out = {2}})
    throw Error(
        Code::sort, channel.span,
        fmt::format("noise must be a `box` from one qubit to one qubit, and `{}` is not", instance->title()))
        .hint("for example, `depolarize(0.01)`");
  return instance->table;
}

TablePtr Program::gate(std::string_view name, std::span<const double> arguments) {
  const Symbol word(name);
  auto callee = find_net(word, standard_module("prelude")->scope());
  if (!callee) callee = find_net(word, standard_module("gates")->scope());
  if (!callee || callee->parameter_count() != arguments.size() ||
      !std::holds_alternative<syntax::BoxBody>(callee->declaration->syntax->body))
    return nullptr;
  Work::reset();
  return instantiate(*callee, std::vector<Value>(arguments.begin(), arguments.end()), {})->table;
}

}  // namespace qpn
