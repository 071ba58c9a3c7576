#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "read/formats/network_builder.hpp"

namespace qpn::formats {
namespace {

constexpr Delimiters word_ends(",;(){}|=\"");
/// aGrUM writes labels such as `[0;1[` without quotes.
constexpr Delimiters state_name_ends(",(){}\"");

class HuginReader {
 public:
  explicit HuginReader(const SourceFile& file) : file_(file), in_(file, Comments::percent) {
    network_.takes_weights = true;
  }

  Network read() && {
    if (in_.accept("class")) {
      in_.word(word_ends, "the name of the class");
      in_.expect('{');
      while (!in_.accept('}'))
        if (!definition()) attribute([] { return false; });
      if (!in_.at_end()) throw unsupported(in_.here(), "files with several classes");
    }
    while (!in_.at_end())
      if (!definition()) in_.fail("`net`, `node` or `potential`");
    return std::move(network_).finish(file_);
  }

 private:
  bool definition() {
    const auto start = in_.here();
    in_.accept("discrete");
    for (const auto* const kind : {"continuous", "decision", "utility", "function", "instance", "temporal"})
      if (in_.accept(kind)) throw unsupported(in_.since(start), fmt::format("{} nodes", kind));
    if (in_.accept("node"))
      node();
    else if (in_.accept("potential"))
      potential();
    else if (in_.accept("net"))
      attributes([] { return false; });
    else
      return false;
    return true;
  }

  /// Reads `name = value;`, and skips it if `known` does not take the name and the value.
  template <class Known>
  void attribute(const Known& known) {
    if (!known()) {
      in_.word(word_ends, "an attribute or `}`");
      in_.expect('=');
      while (in_.peek() != ';')
        if (word_ends.has(in_.peek()) && in_.peek() != '"' && !in_.at_end())
          in_.take(1);
        else
          in_.word(word_ends, "`;`");
    }
    in_.expect(';');
  }

  template <class Known>
  void attributes(const Known& known) {
    in_.expect('{');
    while (!in_.accept('}')) attribute(known);
  }

  bool named(std::string_view name) {
    if (!in_.accept(name)) return false;
    in_.expect('=');
    return true;
  }

  std::vector<Word> list() {
    std::vector<Word> items;
    in_.expect('(');
    while (!in_.accept(')'))
      if (!in_.accept(',')) items.push_back(unescaped(in_.word(state_name_ends, "a state or `)`")));
    return items;
  }

  Word unescaped(Word word) {
    if (word.text.find('\\') == std::string_view::npos) return word;
    auto& text = made_labels_.emplace_back();
    for (std::size_t i = 0; i < word.text.size(); ++i) {
      const auto pair = word.text.substr(i, 2);
      text += word.text[pair == "\\\"" || pair == "\\\\" ? ++i : i];
    }
    return {text, word.span};
  }

  void node() {
    const auto name = in_.word(word_ends, "the node's name");
    std::vector<Word> states;
    std::vector<Word> values;
    std::string_view subtype;
    attributes([&] {
      if (named("states"))
        states = list();
      else if (named("state_values"))
        values = list();
      else if (named("subtype"))
        subtype = in_.word(word_ends, "a subtype").text;
      else
        return false;
      return true;
    });
    // Numbered, interval and Boolean nodes may leave their labels blank.
    if (std::ranges::any_of(states, [](Word state) { return !state.text.empty(); })) {
      network_.declare(name, states);
    } else if (subtype == "boolean") {
      network_.declare(name, std::array{Word{"false", name.span}, Word{"true", name.span}});
    } else if (values.empty()) {
      network_.declare(name, states.size());
    } else {
      if (subtype == "interval") {
        for (std::size_t i = 0; i + 1 < values.size(); ++i)
          values[i].text =
              made_labels_.emplace_back(fmt::format("{} - {}", values[i].text, values[i + 1].text));
        values.pop_back();
      }
      network_.declare(name, values);
    }
  }

  void potential() {
    const auto start = in_.here();
    in_.expect('(');
    const auto child = network_.find(in_.word(word_ends, "a node"));
    if (is_letter(in_.peek())) throw unsupported(in_.here(), "joint potentials of several nodes");
    std::vector<std::uint32_t> parents;
    if (in_.accept('|'))
      while (in_.peek() != ')')
        if (!in_.accept(',')) parents.push_back(network_.find(in_.word(word_ends, "a parent or `)`")));
    in_.expect(')');
    network_.open_table(child, std::move(parents), in_.since(start));

    Span expressions;
    attributes([&] {
      if (in_.rest().starts_with("model_data")) expressions = in_.here();
      if (!named("data")) return false;
      data();
      return true;
    });
    if (expressions.known() && network_.node(child).probabilities.empty())
      throw unsupported(expressions, "tables given only by `model_data` expressions");
    network_.close_table();
  }

  void data() {
    const auto start = in_.here();
    std::vector<double> values;
    in_.expect('(');
    for (std::size_t depth = 1; depth > 0;) {
      in_.numbers(values);
      if (in_.accept('('))
        ++depth;
      else if (in_.accept(')'))
        --depth;
      else if (!in_.accept(','))
        in_.fail("a number or `)`");
    }
    network_.set_all(std::move(values), Child::fastest, in_.since(start));
  }

  const SourceFile& file_;
  Scanner in_;
  NetworkBuilder network_;
  /// The text of labels that the file does not spell out.
  std::deque<std::string> made_labels_;
};

}  // namespace

Network read_hugin(const SourceFile& file) { return HuginReader(file).read(); }

}  // namespace qpn::formats
