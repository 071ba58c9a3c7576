#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "base/loader.hpp"
#include "base/scoped_value.hpp"
#include "base/sources.hpp"
#include "language/elaborate/file.hpp"
#include "language/value/evaluator.hpp"
#include "read/import/import.hpp"

namespace qpn {

class Cpts;

/// Is told the sort of a name, or the formula of an edge, at each place where one is written.
using Observer = std::function<void(Span, const std::string& type)>;

struct ProgramOptions {
  Loader loader = read_file;
  /// Expressions that replace the values of the main file's constants.
  std::map<std::string, std::string> constants;
  /// For a main file that is a circuit: a channel to follow each gate, or a .qpn file with a noise model.
  std::string noise;
  Observer observer;
};

/// A net as a call names it: a declaration, or the net that a parameter holds.
struct Callee {
  const NetDeclaration* declaration = nullptr;
  InstancePtr given;

  [[nodiscard]] std::size_t parameter_count() const { return given ? 0 : declaration->parameter_count(); }
  /// The same for a call with so many arguments, as one list may stand for all the inputs of a circuit.
  [[nodiscard]] std::size_t parameter_count(std::size_t argument_count) const;
  [[nodiscard]] bool takes_net(std::size_t position) const {
    return declaration->syntax->parameters[position].is_net;
  }
  [[nodiscard]] bool takes_type(std::size_t position) const {
    return position < declaration->syntax->parameters.size() &&
           declaration->syntax->parameters[position].is_type;
  }
};

/// The files of one run, and the nets that they declare. A mistake inside a declaration is reported to
/// `diagnostics`; whatever depends on it then throws `AlreadyReported`.
class Program {
 public:
  Program(Sources& program_sources, Diagnostics& program_diagnostics, ProgramOptions program_options = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Reads and checks the main file: a .qpn program, or another tool's model as its one net.
  File& open(const std::string& path);
  /// A file that has only the prelude so far.
  File& new_file(std::string path);
  /// Whether more declarations may follow a text, as they do at a prompt.
  enum class Text : std::uint8_t { part, whole_program };
  /// Checks more declarations at the end of a file.
  void declare(File& file, syntax::Module module, Text text = Text::part);
  /// A module of the standard library, or null.
  const File* standard_module(const std::string& name);

  [[nodiscard]] static std::optional<Callee> find_net(Symbol name, const Scope& scope);
  /// Throws an `unbound` error if there is none.
  [[nodiscard]] static Callee net(const syntax::Identifier& name, const Scope& scope);
  /// Evaluates what a call gives for the callee's parameter at `position`.
  Value argument(const Callee& callee, std::size_t position, const syntax::Expr& expr, Evaluator& evaluator,
                 const Scope& scope);
  /// Checks the net for these arguments, once. `call` is where the user asks for it.
  InstancePtr instantiate(const Callee& callee, std::span<const Value> arguments, Span call);
  /// `caller` is the link of a proof that names the net, if one does.
  InstancePtr instantiate(const syntax::NetRef& net, const Scope& scope, Span caller = {});
  /// The callee's signature without its body, where an argument that is not needed may be `Undefined`.
  [[nodiscard]] Signature signature(const Callee& callee, std::span<const Value> arguments, Span call);
  /// Runs a trial of a net's body, and gives its errors in place of reporting them.
  Diagnostics rehearse(const NetDeclaration& declaration, const std::function<void()>& trial);

  class Isolation;
  class Replacement;
  class Substitution;
  /// That of the `Substitution` in force, or null.
  [[nodiscard]] Cpts* cpts() const { return cpts_; }

  /// The nets that failed with a `cycle` error, which can still be drawn.
  [[nodiscard]] const std::vector<ComponentPtr>& cyclic_nets() const { return cyclic_; }

  Sources& sources;
  /// Where errors go now: those inside a net are first gathered apart, to be told where it was called.
  Diagnostics* diagnostics;
  const ProgramOptions options;

 private:
  struct Use {
    const NetDeclaration* declaration;
    std::vector<Value> arguments;
    [[nodiscard]] std::size_t hash() const;
    friend bool operator==(const Use&, const Use&) = default;
  };

  // In program.cpp
  void declare(File& file, std::shared_ptr<const syntax::Module> module, Text text);
  void declare(File& file, const syntax::Declaration& declaration);
  void declare_value(File& file, const syntax::Identifier& name, Definition definition);
  void declare_constant(File& file, const syntax::Const& constant, std::string_view doc);
  void declare_net(File& file, NetDeclaration net);
  void declare_broken(File& file, const syntax::Identifier& name);

  // In imports.cpp
  void import(File& file, const syntax::Import& import);
  const File& load(const std::string& path);
  void import_model(File& file, const std::string& path, const syntax::Identifier& name,
                    const syntax::Import& import);
  /// Gives the names that `-D` may set.
  std::vector<std::string> open_model(File& file, const std::string& path);

  // In instances.cpp
  InstancePtr instantiate(const syntax::Identifier& name, std::span<const syntax::Expr> arguments, Span span,
                          Evaluator& evaluator, const Scope& scope);
  InstancePtr check(const NetDeclaration& declaration, std::span<const Value> arguments, Span call);

  std::vector<std::shared_ptr<const syntax::Module>> modules_;
  std::deque<syntax::Expr> replacements_;
  std::deque<File> files_;
  std::deque<Definition> definitions_;
  std::deque<NetDeclaration> nets_;
  std::map<std::string, const File*> loaded_;
  /// The files whose imports are being read, outermost first.
  std::vector<std::string> importing_;
  const File* main_ = nullptr;
  UnknownWords unknown_words_;
  /// Whether a text is being declared, so that any other is one of its imports.
  bool is_declaring_ = false;
  /// Null for a use that failed.
  std::unordered_map<Use, InstancePtr, Hash> instances_;
  std::size_t instance_weight_ = 0;
  /// Set while a net is being checked, which may use an instance many times.
  bool keeps_instances_ = false;
  std::vector<ComponentPtr> cyclic_;
  std::recursive_mutex tracing_;
  Cpts* cpts_ = nullptr;
};

/// While it lives, this thread has the program to itself. The instances made meanwhile are forgotten
/// afterwards, and their errors go to `diagnostics`.
class Program::Isolation {
 public:
  explicit Isolation(Program& program);
  Diagnostics diagnostics;

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
  ScopedValue<Diagnostics*> gathering_;
  ScopedValue<std::unordered_map<Use, InstancePtr, Hash>> instances_;
  ScopedValue<std::size_t> weight_;
  ScopedValue<bool> keeping_;
};

/// Within an `Isolation`, gives a constant another value for all that uses it. With null, it does nothing.
class Program::Replacement {
 public:
  Replacement(Program& program, const Definition* constant, const Value& value);
  /// Has every constant computed again.
  explicit Replacement(Program& program);

 private:
  std::deque<ScopedValue<std::optional<Value>>> values_;
  std::deque<ScopedValue<InstancePtr>> nets_;
};

/// While it lives, nets are made afresh, with other tables for their `cpt`s. With null, it does nothing.
class Program::Substitution {
 public:
  Substitution(Program& program, Cpts* cpts);

 private:
  std::optional<ScopedValue<Cpts*>> cpts_;
  std::optional<ScopedValue<std::unordered_map<Use, InstancePtr, Hash>>> instances_;
};

/// The title that a net has with `now(argument)` for each of its arguments, and for those of the nets among
/// them.
std::string title_at(const Instance& net, const std::function<Value(const Value&)>& now);

/// What an imported model is called without `as`: `asia` for `models/asia.bif.gz`.
Symbol model_name(const std::string& path);

/// Runs `action`, and reports its error, if any, at `span` unless it has a place. Tells whether it finished.
template <class Action>
bool attempt(Diagnostics& diagnostics, Span span, const Action& action) {
  try {
    action();
    return true;
  } catch (Error& error) {
    error.locate(span);
    diagnostics.report(error);
  } catch (const AlreadyReported&) {
    diagnostics.repeat();
  }
  return false;
}

}  // namespace qpn
