#pragma once

#include <array>

#include "language/elaborate/sequents.hpp"

// Nets with `where ... : any`. One that is given sorts is a declaration of its own, and is checked like any
// other.
namespace qpn {

/// Whether some name of its `where` has the sort `any`.
bool takes_any_sort(const NetDeclaration& declaration);

/// A net without parameters as the argument for a `net` parameter, whose calls will give it its sorts.
struct UnsortedNet : Object {
  explicit UnsortedNet(const NetDeclaration* net) : declaration(net) {}
  const NetDeclaration* declaration;
};
/// Null unless the net has no parameters, and needs sorts from its calls.
std::shared_ptr<const UnsortedNet> as_unsorted(Program& program, const Callee& callee, Span call);

/// The sorts of one call of such a net, as far as they have been found.
class SortFinder {
 public:
  SortFinder(Program& program, const NetDeclaration& declaration, std::span<const Value> arguments,
             Span call);

  /// Its open names have the default sort.
  [[nodiscard]] const Sequent& sequent() const { return sequent_; }
  /// The sort of the input or output at a position.
  [[nodiscard]] std::optional<Sort> sort(Sign sign, std::size_t position) const {
    return sorts_[index(ports_[index(sign)][position])];
  }
  [[nodiscard]] bool has_inputs_sorted() const;

  // These tell whether anything was new. `name` is a position among the names of the sequent.
  bool learn(std::size_t name, std::optional<Sort> found);
  bool learn(Sign sign, std::size_t position, std::optional<Sort> wired);
  bool learn_from_body();

  /// The declaration with the sorts found so far.
  [[nodiscard]] const NetDeclaration& declaration() const;
  /// The same with all of them, taking the rest from the body. Throws if that does not give them.
  const NetDeclaration& finish();

 private:
  Program& program_;
  const NetDeclaration& generic_;
  std::vector<Value> arguments_;
  Span call_;
  Sequent sequent_;
  /// The outputs, and the inputs.
  std::array<std::vector<NameId>, 2> ports_;
  /// For each name of the sequent.
  std::vector<std::optional<Sort>> sorts_;
  std::vector<Span> places_;
  /// Whether the body has been read since a sort was last learnt, and what was wrong with it then.
  bool has_read_body_ = false;
  Diagnostics body_errors_;
};

}  // namespace qpn
