#pragma once

#include <Eigen/Core>
#include <complex>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "qpn/answer.hpp"
#include "qpn/context.hpp"
#include "qpn/function.hpp"
#include "qpn/problem.hpp"
#include "qpn/qfactor.hpp"
#include "qpn/records.hpp"

// Loading models, and asking them questions. A mistake throws `ModelError`, and a cancelled context
// `Interrupted`; the model stays usable after both. Separate models run side by side on separate threads.
// Calls on one model and its nets wait for each other, and its callbacks may not use it.

namespace qpn {

struct Fit;
class Instance;
class Net;
class Session;
class Value;

struct ModelOptions {
  /// Expressions that replace the values of the file's constants.
  std::map<std::string, std::string> constants;
  /// For a circuit: the channel after each gate, such as `depolarize(0.01)`.
  std::string noise;
  std::optional<std::uint64_t> seed;
  /// For calls whose context does not say. 0 for all that the machine has.
  unsigned threads = 0;
  /// Likewise: bytes that one contraction may hold; 0 for most of what is available.
  std::size_t memory = 0;
  /// Texts that are read in place of the files at these paths.
  std::map<std::string, std::string> files;
  /// Is told each warning and note, and each error before the call that met it throws.
  std::function<void(const Problem&)> on_problem;
};

/// What a parameter of a net is given: a number, a label, a list, a matrix or a net.
class NetArgument {
 public:
  template <class Number>
  requires std::is_arithmetic_v<Number> NetArgument(Number number)
      : NetArgument(std::complex<double>(static_cast<double>(number))) {}
  NetArgument(std::complex<double> number);
  NetArgument(const std::string& label);
  NetArgument(const char* label) : NetArgument(std::string(label)) {}
  NetArgument(const Net& net);
  NetArgument(const std::vector<double>& numbers);
  /// One of Eigen's vector types is a list, and anything else a matrix.
  template <class Derived>
  NetArgument(const Eigen::MatrixBase<Derived>& matrix)
      : NetArgument(of_matrix(matrix.template cast<std::complex<double>>(), Derived::IsVectorAtCompileTime)) {
  }

  static NetArgument list(const std::vector<NetArgument>& items);
  /// Nested lists, with the last axis varying fastest.
  static NetArgument array(std::span<const std::size_t> shape, std::span<const std::complex<double>> numbers);

 private:
  friend struct Access;
  NetArgument() = default;
  static NetArgument of_matrix(const Eigen::MatrixXcd& matrix, bool is_list);
  std::shared_ptr<const Value> value_;
};

struct FitOptions {
  /// A count that is added to every entry.
  double prior = 0;
  /// The number of starts. The first is the net's own tables, and the others are random.
  std::size_t restarts = 1;
  std::optional<double> seconds;
};

/// A cut reduction under way.
class Stepper {
 public:
  /// Reduces the next cut and says how; nothing in a normal form.
  std::optional<std::string> step();
  [[nodiscard]] bool is_normal() const;
  /// Such as "5 links: 2 cut, 3 box".
  [[nodiscard]] std::string census() const;
  /// The proof-net so far, as `svg`, `dot` or `tikz`.
  [[nodiscard]] std::string draw(const std::string& format = "svg", const Context& context = {}) const;

 private:
  friend class Net;
  struct State;
  std::shared_ptr<State> state_;
};

/// A checked box, net or proof. Copies share it, and keep its model alive.
class Net {
 public:
  [[nodiscard]] std::string title() const;
  /// Cut short past so many characters.
  [[nodiscard]] std::string sequent(std::size_t longest = SIZE_MAX) const;

  /// Evaluates the expression of a query, such as `P(A | B = 1)`.
  [[nodiscard]] Answer query(const std::string& expression, const Context& context = {}) const;
  /// Answers queries such as `P(A | record)` for each record in turn. A table's first name is the number of
  /// the record, and the values of an impossible one are missing. A query that fails stops only itself, and
  /// is thrown last.
  void score(const Records& records, const std::vector<std::string>& queries,
             const std::function<void(Answer)>& on_answer, const Context& context = {}) const;
  [[nodiscard]] Answer score(const Records& records, const std::string& query,
                             const Context& context = {}) const;
  /// What to show when nothing is asked: its semantics if that is small, else its marginals.
  [[nodiscard]] Answer overview(const Context& context = {}) const;
  /// Parses a query. If the context has `explain`, also plans it, or with no text the overview, and runs
  /// nothing.
  void check(const std::string& expression, const Context& context = {}) const;
  /// Makes a UAI evidence file a condition of every query on this net, until another net of the model has
  /// one.
  void observe(const std::string& evidence_path) const;

  /// Learns every `cpt` from some records, as `fit NET to RECORDS for tables` does. If it is interrupted
  /// after its first step, it gives its best so far.
  [[nodiscard]] Fit fit(const Records& records, const FitOptions& options = {},
                        const Context& context = {}) const;

  /// The Q-factor of Def. 5.10.
  [[nodiscard]] QFactor semantics(const Context& context = {}) const;
  /// That as a family of instruments (App. C.2).
  [[nodiscard]] Instrument instrument(const Context& context = {}) const;
  /// The product of the boxes of its quantum Bayesian network that produce these names.
  [[nodiscard]] QFactor boxes(const std::vector<std::string>& names, const Context& context = {}) const;

  /// What the command's `--emit STAGE --format FORMAT` writes, such as `emit("normal", "svg")`.
  [[nodiscard]] std::string emit(const std::string& stage, const std::string& format = "text",
                                 const Context& context = {}) const;
  /// Its quantum Bayesian network, as a self-contained .qpn program.
  [[nodiscard]] std::string program() const { return emit("qbn"); }
  /// Writes that network in the format of the path's extension, whole or not at all.
  void save(const std::string& path, const Context& context = {}) const;
  [[nodiscard]] Stepper stepper(const Context& context = {}) const;

  friend bool operator==(const Net&, const Net&) = default;

 private:
  friend struct Access;
  Net(std::shared_ptr<Session> session, std::shared_ptr<const Instance> instance)
      : session_(std::move(session)), instance_(std::move(instance)) {}
  std::shared_ptr<Session> session_;
  std::shared_ptr<const Instance> instance_;
};

struct Fit {
  /// The log-likelihood, with the tables among its extras.
  Answer answer;
  /// With the tables found.
  Net net;
};

/// What a word stands for.
struct Description {
  /// Its declaration up to the body, on one line.
  std::string heading;
  std::string doc;
  /// Those of a box, net or proof.
  std::vector<std::string> net_parameters;
};

/// A .qpn program, a Bayesian network or a circuit. Copies share it. Its own queries wait for `run`.
class Model {
 public:
  static Model load(const std::string& path, const ModelOptions& options = {}, const Context& context = {});
  /// From the text of a .qpn program, whose imports are relative to the working folder.
  static Model parse(const std::string& text, const ModelOptions& options = {}, const Context& context = {});
  /// Like `load`, but errors only go to `problems`, and what does not depend on them can be used.
  static Model inspect(const std::string& path, const ModelOptions& options = {},
                       const Context& context = {});

  /// All that reading and checking it found.
  [[nodiscard]] const std::vector<Problem>& problems() const;
  /// Every file that has been read for it.
  [[nodiscard]] std::vector<std::string> inputs() const;

  /// A net with its arguments, such as `chain(8)`; by default the last one without parameters.
  [[nodiscard]] Net net(const std::string& name = "", const Context& context = {}) const;
  /// The same from values: `net("lab", {0.9, rho, other_net})`.
  [[nodiscard]] Net net(const std::string& name, std::span<const NetArgument> arguments,
                        const Context& context = {}) const;
  [[nodiscard]] Net net(const std::string& name, std::initializer_list<NetArgument> arguments,
                        const Context& context = {}) const {
    return net(name, std::span(arguments.begin(), arguments.size()), context);
  }
  /// A query as a function of a net's parameters; with no name, those of the last net declared. `start` gives
  /// the shapes of those that vary, in order, and `fixed` the values of any others.
  [[nodiscard]] PreparedFunction function(const std::string& expression, const std::string& net,
                                          const std::vector<NetArgument>& start,
                                          const std::map<std::string, NetArgument>& fixed = {},
                                          const Context& context = {}) const;
  /// Whether it has a net without parameters, or is a circuit.
  [[nodiscard]] bool has_net() const;
  /// Whether it has a query, an assert or a search of its own.
  [[nodiscard]] bool has_commands() const;

  /// Runs those, and hands over each answer as it comes. One that fails stops only itself, and is thrown
  /// last.
  void run(const std::function<void(Answer)>& on_answer, const Context& context = {}) const;
  [[nodiscard]] std::vector<Answer> run(const Context& context = {}) const;
  /// Checks the nets that they use, and runs nothing. If the context has `explain`, also plans them.
  void check(const Context& context = {}) const;

  /// Evaluates an expression that speaks of no net, such as `2 * p`.
  [[nodiscard]] Answer evaluate(const std::string& expression, const Context& context = {}) const;
  /// The names that `X` or `q[0..n]` stands for.
  [[nodiscard]] std::vector<std::string> names(const std::string& slice) const;
  /// A Q-factor over `names`, such as `X, q`, from an expression that gives a number or a matrix for each
  /// row.
  [[nodiscard]] QFactor factor(const std::string& names, const std::string& table,
                               const Context& context = {}) const;
  /// The net, and the constant, function or query form, that have this name.
  [[nodiscard]] std::vector<Description> describe(const std::string& name) const;
  /// A picture of the net, this one if it is given, that failed with a `cycle` error; nothing if none did.
  [[nodiscard]] std::optional<std::string> draw_cycle(const std::string& format = "svg",
                                                      const std::string& name = "",
                                                      const Context& context = {}) const;

 private:
  friend struct Access;
  explicit Model(std::shared_ptr<Session> session) : session_(std::move(session)) {}
  std::shared_ptr<Session> session_;
};

}  // namespace qpn
