#include <algorithm>
#include <array>

#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::syntax {
namespace {

constexpr auto helps = std::to_array<FormHelp>({
#define QPN_FORM(name, handler, lists, signature, help) {signature, help},
#include "syntax/forms.def"
#undef QPN_FORM
    {"do(X = v)", "A condition that intervenes: all that reads X sees v."},
});

constexpr auto forms = [] {
  std::array<std::string_view, helps.size() - 1> names;
  for (std::size_t i = 0; i < names.size(); ++i)
    names[i] = helps[i].signature.substr(0, helps[i].signature.find('('));
  return names;
}();

}  // namespace

std::span<const FormHelp> form_helps() { return helps; }

std::span<const std::string_view> query_forms() { return forms; }

std::span<const std::string_view> goal_words() {
  static constexpr auto words =
      std::to_array<std::string_view>({"maximize", "minimize", "solve", "fit", "bound"});
  return words;
}

bool is_query_form(std::string_view word) { return std::ranges::count(query_forms(), word) != 0; }

std::span<const std::string_view> box_kinds() {
  static constexpr auto words = std::to_array<std::string_view>(
      {"cpt", "value", "state", "unitary", "kraus", "povm", "instrument", "qcpt"});
  return words;
}

std::span<const std::string_view> link_words() {
  static constexpr auto words =
      std::to_array<std::string_view>({"ax", "cut", "tensor", "par", "contract", "weaken"});
  return words;
}

std::string_view identifier_text(std::string_view token) {
  if (token.starts_with('`')) return token.substr(1, token.size() - 2);
  return token == "π" ? "pi" : token;
}

}  // namespace qpn::syntax
