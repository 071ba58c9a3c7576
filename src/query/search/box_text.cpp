#include "query/search/box_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_set>

#include "base/ids.hpp"
#include "qbn/table_text.hpp"
#include "syntax/tokens.hpp"

namespace qpn {

std::string declaration_of(const Instance& box) {
  TableUse use{*box.table};
  std::vector<std::string> subjects, sorts;
  for (const auto& [name, sort] : box.signature.inputs) {
    if (sort.is_quantum()) continue;
    use.classical_inputs.push_back(sort);
    subjects.push_back(syntax::spell(name));
  }
  bool after_quantum = false;
  for (const auto& output : box.signature.outputs) {
    after_quantum = after_quantum || output.sort.is_quantum();
    if (output.sort.is_quantum()) continue;
    use.classical_outputs.push_back(output.sort);
    use.classical_first = !after_quantum;
  }
  const Sequent& sequent = box.sequent();
  std::unordered_set<Symbol, Hash> bases;
  for (const auto& [name, sort] : sequent.names)
    if (bases.insert(name.base()).second)
      sorts.push_back(fmt::format("{} : {}", syntax::spell_identifier(name.base().text()), spell(sort)));
  const auto spelling = [&](NameId name) { return syntax::spell(sequent.names[index(name)].name); };
  return fmt::format("box {} : {} where {} = {} {};", syntax::spell_identifier(box.title()),
                     spell(sequent.formulas, sequent.conclusions, spelling), fmt::join(sorts, ", "),
                     kind_of(use), expression_of(use, subjects, 0));
}

}  // namespace qpn
