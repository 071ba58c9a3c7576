// Where a program's files come from: the disk, the standard library and other tools.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/identity.hpp"
#include "base/scoped_value.hpp"
#include "language/elaborate/imported_model.hpp"
#include "language/elaborate/program.hpp"
#include "language/value/record.hpp"
#include "language/value/work.hpp"
#include "read/records/reader.hpp"
#include "syntax/parse.hpp"
#include "syntax/standard.hpp"
#include "syntax/tokens.hpp"

namespace qpn {
namespace {

namespace fs = std::filesystem;

void bring_in(File& file, const File& other) {
  file.values.import(other.values, file.declared);
  file.labels.import(other.labels, file.declared);
  file.types.import(other.types, file.declared);
  file.nets.import(other.nets, file.declared);
  file.noises.import(other.noises, file.declared);
}

/// Lists a file as being read until the end of the block, which an interruption may bring.
class Importing {
 public:
  Importing(std::vector<std::string>& files, std::string identity) : files_(files) {
    files.push_back(std::move(identity));
  }
  Importing(const Importing&) = delete;
  Importing& operator=(const Importing&) = delete;
  ~Importing() { files_.pop_back(); }

 private:
  std::vector<std::string>& files_;
};

/// A main file's model, with the noise that it points to.
struct MainModel {
  std::optional<syntax::NetRef> noise;
  std::optional<ImportedModel> model;
};

/// What `-D` gives for the parameters of a main file that is a circuit: each by name, or one list `inputs`.
std::vector<Value> given_arguments(Program& program, const ImportedModel& model, std::size_t own_count,
                                   const Scope& scope) {
  const auto given = [&](std::string_view name) -> std::optional<Value> {
    const auto found = program.options.constants.find(std::string(name));
    if (found == program.options.constants.end()) return std::nullopt;
    return Evaluator().evaluate(
        syntax::parse_expression(program.sources.add("-D " + found->first, found->second)), scope);
  };
  const auto& parameters = model.heading().parameters;
  const auto is_inputs = [](const syntax::Parameter& each) { return each.name.text.text() == "inputs"; };
  const auto list = std::ranges::any_of(parameters, is_inputs) ? std::nullopt : given("inputs");
  std::vector<Value> listed(own_count);
  if (list && parameters.size() > own_count) {
    listed.push_back(*list);
    listed = model.spread(listed);
  }
  std::vector<Value> arguments;
  for (const auto& parameter : parameters) {
    const auto name = parameter.name.text.text();
    const bool is_input = arguments.size() >= own_count;
    auto value = given(name);
    if (!value && list && is_input) value = listed[arguments.size()];
    if (!value)
      throw Error(Code::import, parameter.name.span,
                  fmt::format("the {} `{}` has no value", is_input ? "input" : "parameter", name))
          .hint(fmt::format("give it one with `-D {}=0.5`{}", name,
                            is_input ? ", or all inputs a list with `-D 'inputs=[...]'`" : ""));
    arguments.push_back(std::move(*value));
  }
  return arguments;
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
  declare(file, std::move(module), Text::part);
  return entry->second = &file;
}

File& Program::open(const std::string& path) {
  auto& file = new_file(path);
  main_ = &file;
  attempt(*diagnostics, {}, [&] {
    if (!options.noise.empty() && !is_circuit(path))
      throw Error(Code::import, "`--noise` is for circuits")
          .hint("in a program, write `import \"file.qasm\" as name with CHANNEL;`");
    std::vector<std::string> names;
    if (is_foreign(path)) {
      names = open_model(file, path);
      ++file.declared;
    } else {
      const auto& text = sources.add(path == "-" ? "<stdin>" : path, options.loader(path));
      const Importing importing(importing_, identity_of(path));
      declare(file, syntax::parse_module(text, *diagnostics), Text::whole_program);
    }
    for (const auto& given : options.constants) {
      const auto* found = main_->values.find(Symbol(given.first), SIZE_MAX, true);
      if ((found != nullptr && (*found)->function == nullptr) || std::ranges::count(names, given.first) > 0)
        continue;
      main_->values.list(SIZE_MAX, names);
      throw with_suggestion(
          {Code::unbound, fmt::format("`{}` declares no {} `{}` to replace", path,
                                      is_circuit(path) ? "input" : "constant", given.first)},
          given.first, names, {});
    }
  });
  return file;
}

std::vector<std::string> Program::open_model(File& file, const std::string& path) {
  auto scope = file.scope();
  std::optional<syntax::NetRef> noise;
  std::vector<syntax::Identifier> parameters;
  if (fs::path(options.noise).extension() == ".qpn") {
    const auto reports = diagnostics->reports();
    auto& device = new_file(options.noise);
    main_ = &device;
    const Importing importing(importing_, identity_of(options.noise));
    declare(device,
            syntax::parse_module(sources.add(options.noise, options.loader(options.noise)), *diagnostics));
    if (diagnostics->reports() != reports) throw AlreadyReported();
    if (device.last_noise == nullptr)
      throw Error(Code::import, fmt::format("`{}` declares no noise model", options.noise))
          .hint("for example, `noise device { _ : depolarize(0.001); }`");
    scope = device.scope();
    parameters = device.last_noise->parameters;
    noise = {device.last_noise->name, {}, device.last_noise->name.span};
    for (const auto& parameter : parameters)
      noise->arguments.push_back(
          syntax::parse_expression(sources.add("--noise", syntax::spell_identifier(parameter.text.text()))));
  } else if (!options.noise.empty()) {
    noise = syntax::parse_net_ref(sources.add("--noise", options.noise));
    if (!find_net(noise->name.text, scope)) scope = standard_module("noise")->scope();
  }
  const syntax::Identifier name{model_name(path), {}};
  const auto opened = std::make_shared<MainModel>();
  opened->noise = std::move(noise);
  const auto& model = opened->model.emplace(*this, sources.add(path, options.loader(path)), name, parameters,
                                            opened->noise ? &*opened->noise : nullptr, scope);
  NetDeclaration general{
      .name = name, .scope = file.scope(), .syntax = &model.heading(), .model = {opened, &model}};
  if (options.constants.empty() && general.parameter_count() > 0) {
    declare_net(file, std::move(general));
    return {};
  }
  // The importer asks for gates by the thousand, and counts on equal requests giving one table.
  const ScopedValue keeping(keeps_instances_, true);
  auto arguments = given_arguments(*this, model, parameters.size(), file.scope());
  const auto instance = model.read(arguments, std::string(name.text.text()));
  // A derivative reads the circuit again, with other arguments.
  if (!arguments.empty()) {
    instance->declaration = &nets_.emplace_back(std::move(general));
    instance->arguments = std::move(arguments);
  }
  declare_net(file, {.name = name, .plain = instance});
  std::vector<std::string> names;
  for (const auto& parameter : model.heading().parameters) names.emplace_back(parameter.name.text.text());
  if (names.size() > parameters.size()) names.emplace_back("inputs");
  return names;
}

void Program::import(File& file, const syntax::Import& import) {
  const auto path = (fs::path(file.path).parent_path() / import.path).string();
  const auto reports = diagnostics->reports();
  attempt(*diagnostics, import.path_span, [&] {
    if (!import.is_standard && is_foreign(path)) {
      const auto name = import.alias.value_or(syntax::Identifier{model_name(path), import.path_span});
      if (!attempt(*diagnostics, import.path_span, [&] { import_model(file, path, name, import); }))
        declare_broken(file, name);
      return;
    }
    if (!import.is_standard && holds_records(path)) {
      if (import.noise || !import.parameters.empty())
        throw Error(Code::import, "records take no parameters and no noise");
      declare_value(file, import.alias.value_or(syntax::Identifier{model_name(path), import.path_span}), {});
      const auto text = options.loader(path);
      definitions_.back().value = list_of_records(
          std::make_shared<const RecordTable>(RecordReader(path, bytes_of(text), &sources).next()));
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
  const Importing importing(importing_, identity);
  declare(file, syntax::parse_module(text, *diagnostics));
  return *(loaded_[identity] = &file);
}

void Program::import_model(File& file, const std::string& path, const syntax::Identifier& name,
                           const syntax::Import& import) {
  auto model = std::make_shared<const ImportedModel>(*this, sources.add(path, options.loader(path)), name,
                                                     import.parameters,
                                                     import.noise ? &*import.noise : nullptr, file.scope());
  if (const auto* const heading = &model->heading(); !heading->parameters.empty())
    return declare_net(file, {.name = name, .syntax = heading, .model = std::move(model)});
  const ScopedValue keeping(keeps_instances_, true);
  declare_net(file, {.name = name, .plain = model->read({}, std::string(name.text.text()))});
}

}  // namespace qpn
