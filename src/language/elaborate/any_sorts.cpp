#include "language/elaborate/any_sorts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "language/elaborate/bodies.hpp"
#include "language/value/work.hpp"

namespace qpn {

struct Specializations {
  struct Key {
    std::vector<std::optional<Sort>> sorts;
    std::vector<Name> names;

    [[nodiscard]] std::size_t hash() const {
      std::size_t hash = names.empty() ? 0 : names.back().hash();
      for (const auto& sort : sorts) hash = mix_hashes(hash, sort ? sort->hash() : 0);
      return hash;
    }
    friend bool operator==(const Key&, const Key&) = default;
  };

  std::unordered_map<Key, NetDeclaration, Hash> declarations;
  std::shared_ptr<const UnsortedNet> unsorted;
};

namespace {

Specializations& specializations_of(const NetDeclaration& generic) {
  if (!generic.specializations) generic.specializations = std::make_shared<Specializations>();
  return *generic.specializations;
}

}  // namespace

bool takes_any_sort(const NetDeclaration& declaration) {
  return declaration.syntax != nullptr &&
         std::ranges::any_of(declaration.syntax->where,
                             [&](const auto& typing) { return is_any(typing.sort, declaration); });
}

std::shared_ptr<const UnsortedNet> as_unsorted(Program& program, const Callee& callee, Span call) {
  if (callee.given || callee.parameter_count() > 0 || !takes_any_sort(*callee.declaration)) return nullptr;
  auto& unsorted = specializations_of(*callee.declaration).unsorted;
  if (unsorted) return unsorted;
  SortFinder finder(program, *callee.declaration, {}, call);
  while (finder.learn_from_body()) continue;
  // With no input to go by, only the call's results can say what its outputs are.
  if (finder.has_inputs_sorted() && !finder.sequent().inputs().empty()) return nullptr;
  return unsorted = std::make_shared<const UnsortedNet>(callee.declaration);
}

SortFinder::SortFinder(Program& program, const NetDeclaration& declaration, std::span<const Value> arguments,
                       Span call)
    : program_(program),
      generic_(declaration.generic != nullptr ? *declaration.generic : declaration),
      arguments_(arguments.begin(), arguments.end()),
      call_(call) {
  const Observer nobody;
  Heading heading(declaration, "", with_parameters(declaration, arguments), nobody, Heading::Sorts::some);
  sorts_ = heading.sorts_so_far();
  sequent_ = std::move(heading.sequent);
  places_ = std::move(heading.name_spans);
  ports_ = {sequent_.outputs(), sequent_.inputs()};
  Work::spend(8 * sorts_.size());
}

bool SortFinder::has_inputs_sorted() const {
  return std::ranges::all_of(ports_[index(Sign::negative)],
                             [&](NameId name) { return sorts_[index(name)].has_value(); });
}

bool SortFinder::learn(std::size_t name, std::optional<Sort> found) {
  if (sorts_[name] || !found) return false;
  sorts_[name] = found;
  has_read_body_ = false;
  return true;
}

bool SortFinder::learn(Sign sign, std::size_t position, std::optional<Sort> wired) {
  return learn(index(ports_[index(sign)][position]), wired);
}

bool SortFinder::learn_from_body() {
  if (std::count(sorts_.begin(), sorts_.end(), std::nullopt) == 0 || std::exchange(has_read_body_, true))
    return false;
  const NetDeclaration& declared = declaration();
  std::vector<std::optional<Sort>> found;
  body_errors_ = program_.rehearse(declared, [&] {
    const Observer nobody;
    Heading heading(declared, "", with_parameters(declared, arguments_), nobody, Heading::Sorts::some);
    found = heading.sorts_so_far();
    const auto& body = declared.syntax->body;
    if (const auto* box = std::get_if<syntax::BoxBody>(&body)) return find_box_sorts(heading, *box, found);
    if (const auto* block = std::get_if<syntax::Block>(&body))
      return find_net_sorts(program_, heading, *block, found);
    find_proof_sorts(program_, heading, std::get<std::vector<syntax::ProofLink>>(body), found);
  });
  bool is_new = false;
  for (std::size_t name = 0; name < found.size(); ++name) is_new = learn(name, found[name]) || is_new;
  return is_new;
}

const NetDeclaration& SortFinder::declaration() const {
  Specializations::Key key{sorts_, {}};
  key.names.reserve(sorts_.size());
  for (const auto& variable : sequent_.names) key.names.push_back(variable.name);
  const auto [entry, is_new] =
      specializations_of(generic_).declarations.try_emplace(std::move(key), generic_);
  NetDeclaration& special = entry->second;
  if (!is_new) return special;
  special.generic = &generic_;
  special.specializations = nullptr;
  for (std::size_t name = 0; name < sorts_.size(); ++name)
    if (const auto sort = sorts_[name]) special.sorts.emplace(sequent_.names[name].name, *sort);
  return special;
}

const NetDeclaration& SortFinder::finish() {
  while (learn_from_body()) continue;
  const auto open =
      static_cast<std::size_t>(std::find(sorts_.begin(), sorts_.end(), std::nullopt) - sorts_.begin());
  if (open == sorts_.size()) return declaration();
  // With every input sorted, the body's errors are its own, and they are why a sort is missing.
  if (has_inputs_sorted() && !body_errors_.empty()) {
    for (const auto& error : body_errors_.all()) program_.diagnostics->report(error);
    throw AlreadyReported();
  }
  const auto& inputs = ports_[index(Sign::negative)];
  const auto input = std::ranges::find_if(inputs, [&](NameId name) { return !sorts_[index(name)]; });
  const std::size_t name = input != inputs.end() ? index(*input) : open;
  throw Error(Code::sort, call_,
              fmt::format("nothing here says which sort `{}` has in `{}`", sequent_.names[name].name.text(),
                          generic_.name.text.text()))
      .related(places_[name], "it may have any sort")
      .hint("call the net from another, and wire this to a name that has a sort from `var` or `where`");
}

}  // namespace qpn
