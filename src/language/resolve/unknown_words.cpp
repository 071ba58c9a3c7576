#include "language/resolve/unknown_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "language/elaborate/file.hpp"
#include "language/resolve/messages.hpp"
#include "language/resolve/resolver.hpp"
#include "language/value/builtins.hpp"
#include "language/value/evaluator.hpp"
#include "syntax/parse.hpp"

namespace qpn {

using resolve::Entity;
using resolve::Role;

/// Looks global words up in the file that is being checked.
class UnknownWords::Scanner : public resolve::Resolver {
 public:
  Scanner() : Resolver(locals_) {}

  void scan(const syntax::Declaration& declaration, const File& file) {
    declaration_ = &declaration;
    scope_ = file.scope();
    next_command_ = file.commands.size();
    places_.clear();
    resolve(declaration, declaration.span);
    for (const auto& entity : locals_)
      if (entity.role == Role::name) names_.insert(entity.name);
    locals_.clear();
  }

  void finish(File& main, bool is_complete, Diagnostics& diagnostics) {
    // What failed to parse or to load may have declared anything.
    const bool is_sound = std::ranges::none_of(diagnostics.all(), [](const Diagnostic& error) {
      return error.code == Code::syntax || error.code == Code::import || error.code == Code::limit;
    });
    if (!suspects_.empty()) note_words_of_nets(main);
    std::vector<UnknownWord> found;
    std::size_t count = 0;
    for (auto& suspect : suspects_) {
      const auto& file = file_of(suspect.scope);
      if (!is_sound || file.is_incomplete || count == limits::errors) continue;
      const auto severity = verdict(suspect, &file == &main, is_complete);
      const bool is_command = suspect.command < file.commands.size() &&
                              file.commands[suspect.command].declaration == suspect.declaration;
      if (!severity || (is_command && &file != &main)) continue;
      ++count;
      UnknownWord word{error_of(suspect).diagnostic, std::move(suspect.places)};
      word.diagnostic.severity = *severity;
      (is_command ? main.commands[suspect.command].unknown_words : found).push_back(std::move(word));
    }
    report_unknown_words(found, diagnostics);
    forget();
  }

  void forget() {
    suspects_.clear();
    nets_.clear();
  }

 private:
  struct Suspect {
    syntax::Identifier word;
    Wanted wanted;
    Place place;
    /// What it is compared with, and whether that is a name.
    Symbol compared;
    bool is_beside_name;
    Scope scope;
    const syntax::Declaration* declaration;
    /// The declaration's place among its file's commands, if it is one.
    std::size_t command;
    std::vector<std::string> nearby;
    std::vector<Span> places;
  };

  const Entity* global(Role role, Symbol text) override {
    static const Entity known;
    const auto& file = file_of(scope_);
    const auto has = [&](const auto& space) { return space.find(text, scope_.horizon) != nullptr; };
    const auto is_among = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::count(words, text.text()) > 0;
    };
    bool exists = false;
    switch (role) {
      case Role::net: {
        const auto* found = file.nets.find(text, scope_.horizon);
        return found != nullptr ? &entity_of(**found) : nullptr;
      }
      case Role::value: exists = has(file.values) || is_among({"pi", "true", "false"}); break;
      case Role::function:
        exists = find_builtin(text) != nullptr || has(file.values) || syntax::is_query_form(text.text()) ||
                 is_among({"do"});
        break;
      case Role::type: exists = has(file.types) || is_among({"bit", "qubit", "qudit", "any"}); break;
      case Role::label: exists = labels_.contains(text) || has(file.labels); break;
      case Role::name: exists = has(file.vars); break;
      case Role::edge: break;
    }
    return exists ? &known : nullptr;
  }

  void label_listed(const syntax::Identifier& label, Span /*sort*/) override { labels_.insert(label.text); }

  void unknown(const syntax::Identifier& word, Wanted wanted, Symbol compared) override {
    if (wanted == Wanted::operand && may_be_meant(word.text)) return;
    const auto [place, is_new] = places_.try_emplace({word.text.text(), wanted}, suspects_.size());
    // A message says if the word is a local of another kind.
    if (is_new)
      suspects_.push_back(
          {word, wanted, place_, compared, is_name(compared),
           local(Role::value, word.text) != nullptr ? scope_.with(word.text, {}) : scope_, declaration_,
           next_command_, suspects_.size() < limits::errors ? words_in_scope() : std::vector<std::string>()});
    suspects_[place->second].places.push_back(word.span);
  }

  [[nodiscard]] bool may_be_meant(Symbol word) const {
    if (place_.in_foreign_words) return true;
    if (!place_.in_question) return false;
    // `derivative` speaks of the net's parameters.
    return place_.asked == nullptr || place_.asked->names.empty() ||
           std::ranges::count(place_.asked->arguments, word.text(), &Entity::Argument::text) > 0;
  }

  const Entity& entity_of(const NetDeclaration& net) {
    const auto [entry, is_new] = nets_.try_emplace(&net);
    auto& entity = entry->second;
    if (!is_new) return entity;
    entity.role = Role::net;
    if (net.syntax != nullptr) {
      describe(*net.syntax, entity);
    } else if (net.plain) {
      for (const auto& [name, sort] : net.plain->sequent().names) {
        entity.names.emplace(name.base(), &entity);
        for (std::uint32_t i = 0; !sort.is_quantum() && !sort.is_range() && i < sort.size(); ++i)
          labels_.insert(sort.label(i).word());
      }
    }
    return entity;
  }

  /// Gathers the names and labels of each net that the file could ask about.
  void note_words_of_nets(const File& file) {
    std::vector<std::string> nets;
    file.nets.list(SIZE_MAX, nets);
    for (const auto& net : nets) {
      const auto& entity = entity_of(**file.nets.find(Symbol(net), SIZE_MAX));
      has_unread_net_ |= entity.names.empty();
      for (const auto& name : entity.names) names_.insert(name.first);
      for (const auto& parameter : entity.arguments) parameters_.emplace(parameter.text);
    }
  }

  [[nodiscard]] std::optional<Severity> verdict(const Suspect& suspect, bool in_main,
                                                bool is_complete) const {
    if (suspect.wanted != Wanted::operand) return Severity::error;
    const auto word = suspect.word.text;
    const auto& place = suspect.place;
    if (labels_.contains(word) ||
        (place.in_function && (names_.contains(word) || (place.in_form && parameters_.contains(word)))))
      return std::nullopt;
    const bool may_be_label = !suspect.compared.empty();
    if (!place.in_function && !(place.in_generic_net && may_be_label)) return Severity::error;
    // The word may be for the nets of another program, which imports this file.
    if (!in_main || has_unread_net_) return std::nullopt;
    return is_complete && !place.in_form && !may_be_label ? Severity::error : Severity::warning;
  }

  static Error error_of(const Suspect& suspect) {
    const auto word = suspect.word.text;
    const auto span = suspect.word.span;
    const auto& scope = suspect.scope;
    const auto with_nearby = [&](std::string_view message, std::vector<std::string> words,
                                 Code code = Code::unbound) {
      words.insert(words.end(), suspect.nearby.begin(), suspect.nearby.end());
      return with_suggestion(
          {code, span, fmt::format(fmt::runtime(message), word.text(), suspect.compared.text())}, word.text(),
          words, span);
    };
    std::vector<std::string> labels;
    switch (suspect.wanted) {
      case Wanted::net: return no_such_net(suspect.word, scope);
      case Wanted::sort: return no_such_sort(suspect.word, scope);
      case Wanted::function: return no_such_word(suspect.word, scope, "function", {});
      case Wanted::edge: return with_nearby("there is no edge `{0}`", {});
      case Wanted::bound_name: return with_nearby("nothing in this net produces `{0}`", {});
      case Wanted::sorted_name: return name_without_sort(qpn::Name(word), span, {});
      case Wanted::operand: break;
    }
    if (!suspect.is_beside_name)
      return no_such_word(suspect.word, scope, "name, constant or label", suspect.nearby);
    scope.globals->labels.list(SIZE_MAX, labels);
    scope.globals->values.list(scope.horizon, labels);
    return with_nearby("`{0}` is not a label of `{1}`", std::move(labels), Code::sort);
  }

  std::deque<Entity> locals_;
  const syntax::Declaration* declaration_ = nullptr;
  Scope scope_;
  std::size_t next_command_ = 0;
  std::unordered_map<const NetDeclaration*, Entity> nets_;
  std::vector<Suspect> suspects_;
  /// Where the suspects of the declaration in hand are.
  std::map<std::pair<std::string_view, Wanted>, std::size_t> places_;
  /// Of the whole program.
  std::unordered_set<Symbol, Hash> labels_, names_, parameters_;
  /// Whether some net's names are known only once it has arguments.
  bool has_unread_net_ = false;
};

UnknownWords::UnknownWords() : scanner_(std::make_unique<Scanner>()) {}

UnknownWords::~UnknownWords() = default;

void UnknownWords::start() { scanner_->forget(); }

void UnknownWords::scan(const syntax::Declaration& declaration, const File& file) {
  scanner_->scan(declaration, file);
}

void UnknownWords::finish(File& main, bool is_complete, Diagnostics& diagnostics) {
  scanner_->finish(main, is_complete, diagnostics);
}

void report_unknown_words(std::span<const UnknownWord> words, Diagnostics& diagnostics) {
  std::vector<Span> marked;
  for (std::size_t i = 0; !words.empty() && i < diagnostics.all().size(); ++i) {
    const auto& error = diagnostics.all()[i];
    if (error.code == Code::assert_failed || error.code == Code::impossible) continue;
    marked.push_back(error.span);
    for (const auto& related : error.related) marked.push_back(related.span);
  }
  const auto is_marked = [&](Span place) {
    return std::ranges::any_of(marked, [&](Span span) {
      return span.file == place.file && span.begin <= place.begin && place.end <= span.end;
    });
  };
  for (const auto& word : words)
    if (std::ranges::none_of(word.places, is_marked)) diagnostics.report(word.diagnostic);
}

}  // namespace qpn
