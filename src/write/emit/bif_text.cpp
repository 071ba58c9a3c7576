#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "base/limits.hpp"
#include "qbn/table_text.hpp"
#include "write/emit/emit.hpp"
#include "write/emit/naming.hpp"

namespace qpn {
namespace {

/// Keeps the sense of labels such as `<5`, `12+` and `-1`.
std::string signs_as_words(std::string_view text) {
  constexpr std::string_view signs = "<>=+-";
  constexpr std::array words{" lt ", " gt ", " eq ", " plus ", " minus "};
  std::string spelt;
  for (const char c : text) {
    const bool is_sign =
        signs.find(c) != std::string_view::npos && (c != '-' || spelt.empty() || spelt.ends_with(' '));
    spelt += is_sign ? words[signs.find(c)] : std::string(1, c);
  }
  return spelt;
}

/// Words that every reader of BIF takes, one for each text. A text that is such a word already stays as it
/// is.
std::vector<std::string> bif_words(const std::vector<std::string>& texts, std::string_view prefix,
                                   bool allow_numbers) {
  constexpr std::array<std::string_view, 8> keywords{"network", "variable", "probability", "property",
                                                     "type",    "discrete", "default",     "table"};
  const auto is_word = [&](const std::string& text) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    if (text.empty() || std::ranges::find(keywords, text) != keywords.end()) return false;
    if (!is_letter(text[0])) return allow_numbers && std::ranges::all_of(text, is_digit);
    return std::ranges::all_of(text, [&](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
  };
  Words words;
  for (const std::string_view keyword : keywords) words.reserve(keyword);
  for (const std::string& text : texts) {
    if (is_word(text)) words.reserve(text);
  }
  std::vector<std::string> spelt;
  spelt.reserve(texts.size());
  for (const std::string& text : texts) {
    spelt.push_back(is_word(text) ? text : words.fresh(plain_word(signs_as_words(text), prefix)));
  }
  return spelt;
}

class BifWriter {
 public:
  explicit BifWriter(const Component& component) : qbn_(named_qbn(component)) {
    refuse_unless_closed_and_classical(component.title);
    std::vector<std::string> texts;
    for (const Variable& variable : qbn_.names) texts.push_back(variable.name.text());
    names_ = bif_words(texts, "V", false);
    text_ = fmt::format("network {} {{\n}}\n", bif_words({component.title}, "net", false)[0]);
  }

  std::string write(Diagnostics& diagnostics) && {
    for (const NameId name : IdRange<NameId>{names_.size()}) write_variable(name);
    for (const Qbn::Node& node : qbn_.nodes) {
      for (std::size_t output = 0; output < node.output_count; ++output) write_probability(node, output);
    }
    if (!renamed_.empty()) {
      constexpr std::size_t most_shown = 5;
      const auto shown = std::span(renamed_).first(std::min(renamed_.size(), most_shown));
      diagnostics.warn(
          Code::output, {},
          fmt::format("BIF cannot hold every name and label, so {}{}; the file's comments have the originals",
                      fmt::join(shown, ", "),
                      renamed_.size() > most_shown
                          ? fmt::format(", and {} more change", renamed_.size() - most_shown)
                          : ""));
    }
    return std::move(text_);
  }

 private:
  void refuse_unless_closed_and_classical(const std::string& title) const {
    const auto refuse = [&](std::string_view what, const Variable& variable) {
      return Error(Code::output,
                   fmt::format("BIF holds only closed classical networks, but `{}` has the {} `{}`", title,
                               what, variable.name.text()))
          .hint("without `--format bif`, `--emit qbn` writes any net as a .qpn program");
    };
    if (!qbn_.inputs.empty()) throw refuse("input", qbn_.names[index(qbn_.inputs[0])]);
    for (const Variable& variable : qbn_.names) {
      if (variable.sort.is_quantum()) throw refuse("quantum name", variable);
    }
  }

  [[nodiscard]] Sort sort(NameId name) const { return qbn_.names[index(name)].sort; }

  /// A comment records each name and label that had to change.
  void write_variable(NameId name) {
    const Variable& variable = qbn_.names[index(name)];
    std::vector<std::string> texts;
    for (std::uint32_t i = 0; i < variable.sort.size(); ++i) texts.push_back(variable.sort.label(i).text());
    const auto [entry, is_new] = labels_.try_emplace(variable.sort);
    if (is_new) entry->second = bif_words(texts, "v", true);
    const auto note = [&](const std::string& text, const std::string& word) {
      if (text != word) renamed_.push_back(fmt::format("`{}` becomes `{}`", text, word));
    };
    if (index(name) < qbn_.outputs.size()) note(variable.name.text(), names_[index(name)]);
    for (std::size_t i = 0; is_new && i < texts.size(); ++i) note(texts[i], entry->second[i]);
    if (entry->second != texts || names_[index(name)] != variable.name.text()) {
      text_ += fmt::format("// {} : {}\n", spell(Label(variable.name.text())), spell(variable.sort));
    }
    text_ += fmt::format("variable {} {{\n  type discrete [ {} ] {{ {} }};\n}}\n", names_[index(name)],
                         texts.size(), fmt::join(entry->second, ", "));
  }

  /// A box with several outputs is split by the chain rule, each output depending on those before it too. The
  /// outputs of a deterministic box depend on its inputs alone.
  void write_probability(const Qbn::Node& node, std::size_t output) {
    const auto outputs = qbn_.outputs_of(node);
    const auto* probabilities = std::get_if<Probabilities>(&node.table->entries);
    std::vector<NameId> parents(qbn_.inputs_of(node).begin(), qbn_.inputs_of(node).end());
    if (probabilities != nullptr) parents.insert(parents.end(), outputs.begin(), outputs.begin() + output);
    const std::size_t rows = count_values(parents);
    const std::size_t size = sort(outputs[output]).size();
    const std::size_t later = count_values(outputs.subspan(output + 1));
    if (rows > limits::table / size) {
      throw Error(Code::limit, fmt::format("the table of `{}` would have more than {} numbers in BIF",
                                           qbn_.names[index(outputs[output])].name.text(), limits::table));
    }

    text_ += "probability ( " + names_[index(outputs[output])];
    for (const NameId& parent : parents)
      text_ += (&parent == parents.data() ? " | " : ", ") + names_[index(parent)];
    text_ += " ) {\n";
    std::vector<double> values(size);
    for (std::size_t row = 0; row < rows; ++row) {
      check_interrupt();
      if (probabilities != nullptr) {
        condition(std::span(probabilities->values).subspan(row * size * later, size * later), output > 0,
                  values);
      } else {
        const auto* deterministic = std::get_if<Deterministic>(&node.table->entries);
        values.assign(size, 0);
        values[(deterministic != nullptr ? deterministic->outcomes[row] : row) / later % size] = 1;
      }
      text_ += fmt::format("  {} {};\n", row_heading(parents, row), fmt::join(values, ", "));
    }
    text_ += "}\n";
  }

  /// Sums the later outputs out of `joint`. Where the earlier ones are impossible, any distribution will do.
  static void condition(std::span<const double> joint, bool has_earlier, std::vector<double>& values) {
    const std::size_t later = joint.size() / values.size();
    const double total = has_earlier ? std::accumulate(joint.begin(), joint.end(), 0.0) : 1.0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto part = joint.subspan(i * later, later);
      values[i] = total > 0 ? std::accumulate(part.begin(), part.end(), 0.0) / total
                            : 1.0 / static_cast<double>(values.size());
    }
  }

  [[nodiscard]] std::size_t count_values(std::span<const NameId> names) const {
    std::size_t count = 1;
    for (const NameId name : names) count *= sort(name).size();
    return count;
  }

  [[nodiscard]] std::string row_heading(std::span<const NameId> parents, std::size_t row) const {
    if (parents.empty()) return "table";
    std::vector<std::string_view> labels(parents.size());
    for (std::size_t i = parents.size(); i-- > 0; row /= sort(parents[i]).size()) {
      labels[i] = labels_.at(sort(parents[i]))[row % sort(parents[i]).size()];
    }
    return fmt::format("({})", fmt::join(labels, ", "));
  }

  Qbn qbn_;
  std::vector<std::string> names_;
  std::unordered_map<Sort, std::vector<std::string>, Hash> labels_;
  std::vector<std::string> renamed_;
  std::string text_;
};

}  // namespace

std::string bif_text(const Component& component, Diagnostics& diagnostics) {
  return BifWriter(component).write(diagnostics);
}

}  // namespace qpn
