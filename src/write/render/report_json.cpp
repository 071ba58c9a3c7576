#include <fmt/compile.h>
#include <fmt/format.h>

#include "write/emit/emit.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

/// Writes as it goes, since a result may have millions of numbers.
class Json {
 public:
  explicit Json(const Sources& sources) : sources_(sources) {}

  template <class Item>
  void list(std::size_t count, const Item& item, std::string_view brackets = "[]") {
    text += brackets[0];
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) text += ", ";
      item(i);
    }
    text += brackets[1];
  }

  void string(const std::string& value) { text += json_string(value); }
  void key(std::string_view name) {
    text.append(text.back() == '{' ? "\"" : ", \"").append(name).append("\": ");
  }
  void number(double value) { fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"), value + 0.0); }

  void value(const Value& item) {
    if (item.is_list()) return list(item.size(), [&](std::size_t i) { value(item.at(i)); });
    if (item.word() != nullptr) return string(item.text());
    if (item.number()->imag() == 0) return number(item.number()->real());
    fmt::format_to(std::back_inserter(text), R"({{"re": {}, "im": {}}})", item.number()->real() + 0.0,
                   item.number()->imag());
  }

  void diagnostic(const Diagnostic& error) {
    text += fmt::format(R"({{"severity": "{}", "code": "{}")", name_of(error.severity), name_of(error.code));
    message(error.message, error.span);
    key("related");
    list(error.related.size(), [&](std::size_t i) {
      text += '{';
      message(error.related[i].message, error.related[i].span);
      text += '}';
    });
    key("hints");
    list(error.hints.size(), [&](std::size_t i) { string(error.hints[i]); });
    text += '}';
  }

  void result(const Result& result) {
    text += '{';
    member("query", result.query);
    member("net", result.net_title);
    if (!result.sequent.empty()) member("sequent", result.sequent);
    if (!result.sweep.empty()) settings("sweep", result.sweep);
    std::visit([&](const auto& each) { answer(each); }, result.answer);
    if (result.log_evidence) member("log_evidence", *result.log_evidence);
    text += '}';
  }

  std::string text;

 private:
  void member(std::string_view name, const std::string& content) {
    key(name);
    string(content);
  }
  void member(std::string_view name, double content) {
    key(name);
    number(content);
  }

  /// An object with a member for each name.
  template <class Item>
  void by_name(std::string_view name, std::span<const Variable> names, const Item& item) {
    key(name);
    list(
        names.size(),
        [&](std::size_t i) {
          string(names[i].name.text());
          text += ": ";
          item(i);
        },
        "{}");
  }

  void settings(std::string_view name, std::span<const Setting> all) {
    key(name);
    list(
        all.size(),
        [&](std::size_t i) {
          string(all[i].name);
          text += ": ";
          value(all[i].value);
        },
        "{}");
  }

  void names(std::span<const Variable> all) {
    key("names");
    list(all.size(), [&](std::size_t i) { string(all[i].name.text()); });
  }

  void message(const std::string& content, Span span) {
    member("message", content);
    if (!span.known()) {
      text += R"(, "file": null, "line": null, "column": null)";
      return;
    }
    const auto& file = sources_.file(span.file);
    const auto position = file.position(span.begin);
    member("file", file.path());
    text += fmt::format(R"(, "line": {}, "column": {})", position.line, position.column);
  }

  void answer(const Grid& grid) {
    names(grid.names);
    key("labels");
    list(grid.names.size(), [&](std::size_t i) {
      const auto sort = grid.names[i].sort;
      list(sort.size(), [&](std::size_t position) { value(sort.label(position)); });
    });
    key("values");
    list(grid.values.size(), [&](std::size_t item) {
      grid.is_missing(item) ? void(text += "null") : value(grid.values.at(item));
    });
    if (grid.qubits.empty()) return;
    key("qubits");
    list(grid.qubits.size(), [&](std::size_t i) { string(grid.qubits[i]); });
  }

  void answer(const Posteriors& posteriors) {
    by_name("marginals", posteriors.names, [&](std::size_t i) {
      const auto& probabilities = posteriors.probabilities[i];
      list(probabilities.size(), [&](std::size_t position) { number(probabilities[position]); });
    });
  }

  void answer(const BestAssignment& best) {
    by_name("assignment", best.names,
            [&](std::size_t i) { value(best.names[i].sort.label(best.positions[i])); });
    member("probability", best.probability);
  }

  void answer(const Draws& draws) {
    names(draws.names);
    key("samples");
    const auto width = draws.names.size();
    list(draws.count, [&](std::size_t row) {
      list(width, [&](std::size_t i) { value(draws.names[i].sort.label(draws.positions[row * width + i])); });
    });
  }

  void answer(const Optimum& optimum) {
    answer(Grid{.values = Value::numbers({optimum.value})});
    member("found", optimum.kind);
    settings("at", optimum.unknowns);
  }

  void answer(const TooLarge& too_large) { member("hint", too_large.hint); }

  const Sources& sources_;
};

}  // namespace

std::string report_json(std::span<const Diagnostic> diagnostics, const Sources& sources,
                        std::span<const Result> results, std::string_view members) {
  Json json(sources);
  json.text = R"({"diagnostics": )";
  json.list(diagnostics.size(), [&](std::size_t i) { json.diagnostic(diagnostics[i]); });
  json.text += ",\n \"results\": ";
  json.list(results.size(), [&](std::size_t i) { json.result(results[i]); });
  return std::move(json.text.append(members).append("}\n"));
}

}  // namespace qpn
