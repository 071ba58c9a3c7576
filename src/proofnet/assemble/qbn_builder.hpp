#pragma once

#include <map>
#include <span>

#include "proofnet/component.hpp"
#include "qbn/table.hpp"

namespace qpn {

/// Builds a closed net `|- A * B * ...` from boxes that come in causal order, as those of a circuit do. That
/// is a QBN already, whose proof-net is always correct, so its links are made only if something asks for
/// them.
///
/// Its callers see to it that sorts fit, that each name is produced once and before it is read, and that no
/// qubit is read twice. One that is never read is traced out. Passing the limit on size throws a `limit`
/// error.
class QbnBuilder {
 public:
  /// The sequent is `tensor_of(outputs)`.
  QbnBuilder(std::string title, std::vector<Variable> outputs);

  /// Makes room for so many more boxes, and names that they produce.
  void reserve(std::size_t boxes, std::size_t names);
  NameId name(const Variable& variable);
  /// A classical name given twice is copied.
  void box(const TablePtr& table, std::span<const NameId> inputs, std::span<const NameId> outputs, Span span);
  /// Adds the callee's boxes. Its inputs must differ.
  void call(const ComponentPtr& callee, std::span<const NameId> inputs, std::span<const NameId> outputs,
            Span span);

  /// Different names, one for each of the sequent's, which they become. `span` stands for the whole net.
  ComponentPtr finish(std::span<const NameId> outputs, Span span) &&;

 private:
  void copy(NameId from, NameId to, Span span);
  /// About those of the proof-net.
  [[nodiscard]] std::size_t links() const { return qbn_.nodes.size() + qbn_.names.size(); }
  [[nodiscard]] std::size_t parts() const { return 2 * (qbn_.names.size() + qbn_.ports.size()); }

  std::string title_;
  Sequent sequent_;
  Qbn qbn_;
  std::map<ComponentPtr, Qbn> callees_;
};

}  // namespace qpn
