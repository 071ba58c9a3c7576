#include <algorithm>
#include <initializer_list>
#include <set>
#include <span>

#include "apps/lsp/cursor.hpp"
#include "apps/lsp/features.hpp"
#include "syntax/parse.hpp"
#include "syntax/standard.hpp"

namespace qpn::lsp {
namespace {

using Words = std::initializer_list<std::string_view>;

class Completer {
 public:
  Completer(const Index& index, std::size_t offset, const Findings* findings)
      : index_(index), cursor_(index.file, offset), findings_(findings), result_{cursor_.word} {}

  Completions complete() && {
    if (cursor_.in_comment_or_string) return {};
    if (cursor_.block == "net") {
      in_net();
    } else if (cursor_.block == "proof") {
      in_proof();
    } else if (cursor_.block == "noise") {
      in_noise();
    } else if (cursor_.first().empty()) {
      keywords(Words{"query", "assert", "for"});
      keywords(syntax::goal_words());
      if (cursor_.block.empty())
        keywords(Words{"import", "const", "fn", "type", "var", "box", "net", "proof", "noise"});
    } else if (cursor_.first() == "import") {
      in_import();
    } else if (cursor_.in_question()) {
      std::ranges::count(syntax::goal_words(), cursor_.first()) != 0 ? in_search() : in_question();
    } else if (!cursor_.first(1).empty()) {
      in_declaration();
    }
    return std::move(result_);
  }

 private:
  void in_net() {
    if (cursor_.last() == "~") return keywords(syntax::box_kinds());
    if (cursor_.first().empty()) {
      keywords(Words{"const", "discard", "for", "if", "else"});
      return visible({Role::name, Role::net});
    }
    if (cursor_.first() == "discard" || cursor_.last() == "on") return visible({Role::name});
    if (cursor_.has("~")) keywords(Words{"on"});
    visible({Role::name});
    if (!cursor_.has("~")) visible({Role::net});
    values();
  }

  void in_proof() {
    const auto call = cursor_.call();
    const auto callee = call ? call->callee.text() : "";
    if (callee == "ax" || callee == "weaken" || cursor_.has(":")) return visible({Role::name});
    if (cursor_.first() == "conclude" || std::ranges::count(syntax::link_words(), callee) != 0)
      return visible({Role::edge});
    if (call) return values();
    if (cursor_.first().empty()) return keywords(Words{"cut", "conclude"});
    keywords(syntax::link_words());
    visible({Role::net});
  }

  void in_import() {
    if (cursor_.last() == ".") return keywords(syntax::standard_module_names());
    if (cursor_.last() == "with") return visible({Role::net});
    if (cursor_.has("with")) return values();
    if (cursor_.first(1).empty()) return keywords(Words{"std"});
    keywords(Words{"as", "with"});
  }

  void in_noise() {
    if (cursor_.first().empty()) {
      keywords(Words{"dt", "measure", "reset", "delay", "_"});
      return visible({Role::net});
    }
    if (cursor_.last() == ":" || cursor_.last() == ",") visible({Role::net});
    if (cursor_.last() == ":") return;
    if (cursor_.has(":") || cursor_.has("=") || cursor_.has("on")) return values();
    keywords(Words{"on"});
  }

  void in_search() {
    const auto goal = cursor_.first();
    const auto outer = cursor_.outermost();
    const auto unknowns = std::ranges::find(outer, "for");
    if (unknowns == outer.end()) {
      if (goal != "fit") return in_question();
      if (cursor_.has("to")) return values();
      return outer.size() > 1 && !cursor_.call() ? keywords(Words{"to"}) : in_question();
    }
    const auto has = [&](std::string_view word) {
      return std::find(unknowns, outer.end(), word) != outer.end();
    };
    if (has("with") && cursor_.last() != "with" && cursor_.last() != ",") return values();
    if (has("with") && goal == "bound") return keywords(Words{"level"});
    if (has("with") && goal == "fit") keywords(Words{"prior"});
    if (has("with")) return keywords(Words{"restarts", "seconds"});
    if (has("given")) {
      keywords(Words{"with"});
      return in_question();
    }
    const auto is_marker = [](std::string_view text) {
      return text == "for" || text == ";" || text == "box" || text == "net";
    };
    in_unknown(std::span(std::find_if(outer.rbegin(), outer.rend(), is_marker).base() - 1, outer.end()));
  }

  /// `typed` runs from the `box` or `net` of an unknown, or else from the last token before an unknown
  /// number.
  void in_unknown(std::span<const std::string_view> typed) {
    const auto last = cursor_.last();
    if (last == "pure") return keywords(Words{"box"});
    if (last == "classical" || last == "nonsignalling") return keywords(Words{"net"});
    if (last == "box" || last == "net") return;
    if (last == "for" && cursor_.first() == "bound")
      return keywords(Words{"net", "classical", "nonsignalling"});
    if (typed.back() == "for" || typed.back() == "," || typed.back() == ";")
      keywords(Words{"box", "pure", "tables"});
    if (typed.back() == "for") return;
    keywords(Words{"given", "with"});
    if (typed[0] != "box" && typed[0] != "net") return values();
    if (last == "=") return visible({Role::net});
    if (last == ":" && std::ranges::count(typed, "where") != 0) return visible({Role::type});
    in_sequent();
  }

  void in_sequent() {
    visible({Role::name});
    keywords(Words{"where", "tensor", "par", "comb"});
    // An index or a clause is an expression.
    if (const auto outer = cursor_.outermost(); outer.back() == "(" || outer.back() == "[") values();
  }

  void in_question() {
    if (!cursor_.has(":") && !cursor_.has("to")) {
      visible({Role::net});
      if (cursor_.call()) visible({Role::type});
      if (cursor_.call()) values();
      return;
    }
    const auto net = syntax::identifier_text(cursor_.first(1));
    if (const auto* entity = index_.find(Symbol(net), Role::net, cursor_.offset)) {
      for (const auto& [text, name] : entity->names) add(text, *name);
      for (const auto& argument : entity->arguments)
        if (argument.parameter != nullptr && cursor_.has("derivative"))
          add(argument.parameter->name, *argument.parameter);
    }
    if (findings_ != nullptr)
      if (const auto model = findings_->models.find(net); model != findings_->models.end())
        in_model(model->second.names);
    values();
  }

  void in_model(const std::vector<Variable>& variables) {
    const auto compared = cursor_.last() == "=" || cursor_.last() == "==" || cursor_.last() == "!="
                              ? syntax::identifier_text(cursor_.last(1))
                              : "";
    for (const auto& [name, sort] : variables) {
      add(name.base(), {.role = Role::name, .detail = sort.text()});
      if (name.base().text() != compared || sort.is_quantum() || sort.is_range()) continue;
      for (std::uint32_t i = 0; i < sort.size(); ++i)
        add(sort.label(i).word(), {.role = Role::label, .detail = sort.text()});
    }
  }

  void in_declaration() {
    const auto first = cursor_.first();
    const bool has_sequent = first == "box" || first == "net" || first == "proof";
    if (first == "box" && cursor_.last() == "=") return keywords(syntax::box_kinds());
    if (has_sequent && !cursor_.has(":") && cursor_.call()) return keywords(Words{"net", "type"});
    if (first == "noise" || (has_sequent && !cursor_.has(":"))) return;
    if (cursor_.last() == ":" && cursor_.has("where")) keywords(Words{"any"});
    if (first == "type" || (cursor_.last() == ":" && (first == "var" || cursor_.has("where"))))
      return visible({Role::type});
    if (first == "var" && !cursor_.has(":")) return;
    if (has_sequent && !cursor_.has("=")) return in_sequent();
    if (has_sequent || first == "fn") visible({Role::name});
    values();
  }

  void values() {
    visible({Role::value, Role::function, Role::label});
    keywords(Words{"if", "then", "else", "match", "for", "in", "and", "or", "xor", "not"});
  }

  template <class List>
  void keywords(const List& words) {
    for (const auto word : words)
      result_.items.push_back({.text = std::string(word), .doc = keyword_help(word)});
  }

  void visible(std::initializer_list<Role> roles) {
    const bool may_ask = cursor_.in_question() || cursor_.first() == "fn";
    for (auto entry = index_.visible.rbegin(); entry != index_.visible.rend(); ++entry) {
      const auto& entity = *entry->entity;
      const bool is_form = !entity.definition.known() &&
                           (syntax::is_query_form(entity.name.text()) || entity.name.text() == "do");
      if (entry->begin <= cursor_.offset && cursor_.offset <= entry->end &&
          std::ranges::count(roles, entity.role) != 0 && (may_ask || !is_form) &&
          entity.definition != cursor_.word)
        add(entry->text, entity);
    }
  }

  void add(Symbol text, const Entity& entity) {
    if (text.empty() || !seen_.emplace(text.text(), entity.role).second) return;
    result_.items.push_back({syntax::spell_identifier(text.text()), entity.role, entity.detail, entity.doc});
  }

  const Index& index_;
  Cursor cursor_;
  const Findings* findings_;
  Completions result_;
  std::set<std::pair<std::string_view, Role>> seen_;
};

}  // namespace

Completions complete(const Index& index, std::size_t offset, const Findings* findings) {
  return Completer(index, offset, findings).complete();
}

}  // namespace qpn::lsp
