#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "write/emit/emit.hpp"
#include "write/render/record_rows.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

/// Writes as it goes, since a result may have millions of numbers.
class Json {
 public:
  explicit Json(std::string& into) : text(into) {}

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
  void number(double value) {
    std::isfinite(value) ? void(fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"), value + 0.0))
                         : void(text += "null");
  }

  void value(const Value& item) {
    if (item.is_list()) return list(item.size(), [&](std::size_t i) { value(item.at(i)); });
    if (item.word() != nullptr) return string(item.text());
    if (item.number()->imag() == 0) return number(item.number()->real());
    fmt::format_to(std::back_inserter(text), R"({{"re": {}, "im": {}}})", item.number()->real() + 0.0,
                   item.number()->imag());
  }

  void label(const Variable& variable, std::uint32_t position) {
    const Label own = variable.sort.label(position);
    own.is_integer() ? void(text += own.text()) : string(own.text());
  }

  void problem(const Problem& error) {
    text += fmt::format(R"({{"severity": "{}", "code": "{}")", error.severity, error.code);
    message(error.message, error.place);
    key("related");
    list(error.related.size(), [&](std::size_t i) {
      text += '{';
      message(error.related[i].message, error.related[i].place);
      text += '}';
    });
    key("hints");
    list(error.hints.size(), [&](std::size_t i) { string(error.hints[i]); });
    text += '}';
  }

  /// The answers for records are put as they are made, after the text so far.
  void result(const Result& result, const ByteSink& put) {
    text += '{';
    member("query", result.query);
    member("net", result.net_title);
    if (!result.sequent.empty()) member("sequent", result.sequent);
    if (!result.sweep.empty()) {
      key("sweep");
      extra(extra_of("sweep", result.sweep));
    }
    result.records ? by_record(result, put) : answer(result);
    for (const auto& each : result.extras) {
      key(each.name);
      extra(each);
    }
    if (result.log_evidence) member("log_evidence", *result.log_evidence);
    text += '}';
  }

  std::string& text;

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
  void by_name(std::span<const Variable> names, const Item& item) {
    const auto entry = [&](std::size_t i) {
      text += json_string(names[i].name.text()) + ": ";
      item(i);
    };
    list(names.size(), entry, "{}");
  }

  void extra(const Extra& given) {
    if (const auto* truth = std::get_if<bool>(&given.content)) return void(text += *truth ? "true" : "false");
    if (const auto* plain = std::get_if<Value>(&given.content)) return value(*plain);
    if (const auto* words = std::get_if<std::string>(&given.content)) return string(*words);
    const auto* parts = std::get_if<Extra::Parts>(&given.content);
    if (parts == nullptr) return void(text += "null");
    const auto part = [&](std::size_t i) {
      if (!parts->is_list) text += json_string(parts->all[i].name) + ": ";
      extra(parts->all[i]);
    };
    list(parts->all.size(), part, parts->is_list ? "[]" : "{}");
  }

  void names(std::span<const Variable> all) {
    key("names");
    list(all.size(), [&](std::size_t i) { string(all[i].name.text()); });
  }

  void message(const std::string& content, const std::optional<Place>& place) {
    member("message", content);
    if (!place) {
      text += R"(, "file": null, "line": null, "column": null)";
      return;
    }
    member("file", place->file);
    text += fmt::format(R"(, "line": {}, "column": {})", place->line, place->column);
  }

  void item(const Items& items, std::size_t place) {
    if (items.is_missing(place)) return void(text += "null");
    const auto tiny = items.tiny(place);
    tiny ? void(text += scaled_text(*tiny, 15)) : value(items.at(place));
  }

  void items(std::string_view name, const Items& all) {
    key(name);
    list(all.size(), [&](std::size_t place) { item(all, place); });
  }

  void axes(std::span<const Variable> all) {
    names(all);
    key("labels");
    list(all.size(), [&](std::size_t i) {
      list(all[i].sort.size(), [&](std::size_t position) { label(all[i], position); });
    });
  }

  void row(const Result& result, std::span<const Variable> all, std::size_t record) {
    const auto width = result.values.size() / result.records->size();
    auto next = record * width;
    if (result.records->impossible[record]) return void(text += "null");
    if (result.layout == Result::Layout::table)
      return list(width, [&](std::size_t) { item(result.values, next++); });
    by_name(all, [&](std::size_t i) {
      if (result.layout == Result::Layout::best)
        return label(all[i], result.assignments[record * all.size() + i]);
      list(all[i].sort.size(), [&](std::size_t) { item(result.values, next++); });
    });
  }

  void by_record(const Result& result, const ByteSink& put) {
    const auto all = std::span(result.names).subspan(result.layout == Result::Layout::table ? 1 : 0);
    const auto for_records = [&](std::string_view name, const auto& add) {
      key(name);
      put(std::exchange(text += '[', ""));
      const auto add_row = [&](std::size_t record, std::string& to) {
        add(Json(to += record > 0 ? ", " : ""), record);
      };
      write_rows(*result.records, result.values.size() + result.assignments.size(), add_row, put);
      text += ']';
    };
    axes(all);
    for_records("records", [&](Json json, std::size_t record) { json.row(result, all, record); });
    if (result.layout == Result::Layout::best)
      for_records("probabilities", [&](Json json, std::size_t record) { json.item(result.values, record); });
  }

  void table(const Result& result) {
    axes(result.names);
    items("values", result.values);
    if (result.qubits.empty()) return;
    key("qubits");
    list(result.qubits.size(), [&](std::size_t i) { string(result.qubits[i]); });
  }

  void answer(const Result& result) {
    const auto& all = result.names;
    const auto assigned = [&](std::size_t row, std::size_t i) {
      label(all[i], result.assignments[row * all.size() + i]);
    };
    const auto assignment = [&](std::size_t row) { by_name(all, [&](std::size_t i) { assigned(row, i); }); };
    std::size_t next = 0;
    switch (result.layout) {
      case Result::Layout::table: return table(result);
      case Result::Layout::marginals:
        key("marginals");
        return by_name(all, [&](std::size_t i) {
          list(all[i].sort.size(), [&](std::size_t) { item(result.values, next++); });
        });
      case Result::Layout::samples:
        names(all);
        key("samples");
        return list(result.rows(),
                    [&](std::size_t row) { list(all.size(), [&](std::size_t i) { assigned(row, i); }); });
      case Result::Layout::best:
        key("assignment");
        assignment(0);
        key("probability");
        return item(result.values, 0);
      case Result::Layout::ranking:
        key("assignments");
        list(result.rows(), assignment);
        return items("probabilities", result.values);
      case Result::Layout::none: return;
    }
  }
};

}  // namespace

void write_report(std::span<const Problem> problems, std::span<const Result> results,
                  std::string_view members, const ByteSink& put) {
  std::string text = R"({"diagnostics": )";
  Json json(text);
  json.list(problems.size(), [&](std::size_t i) { json.problem(problems[i]); });
  text += ",\n \"results\": ";
  json.list(results.size(), [&](std::size_t i) { json.result(results[i], put); });
  put(text.append(members).append("}\n"));
}

}  // namespace qpn
