#include "qbn/table_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/interrupt.hpp"

namespace qpn {
namespace {

enum class Kind : std::uint8_t { value, cpt, state, unitary, kraus, povm, instrument, qcpt };
constexpr std::array<std::string_view, 8> kind_words{"value", "cpt",  "state",      "unitary",
                                                     "kraus", "povm", "instrument", "qcpt"};

Kind choose_kind(const TableUse& use) {
  const Shape& shape = use.table.shape;
  if (shape.quantum_in.empty() && shape.quantum_out.empty()) {
    const bool is_function = std::holds_alternative<Identity>(use.table.entries) ||
                             std::holds_alternative<Deterministic>(use.table.entries);
    return is_function ? Kind::value : Kind::cpt;
  }
  if (shape.quantum_in.empty()) return shape.classical_out.empty() ? Kind::state : Kind::qcpt;
  if (shape.quantum_out.empty()) return Kind::povm;
  const auto* operations = std::get_if<Operations>(&use.table.entries);
  if (operations == nullptr) return Kind::unitary;
  bool is_pure = true;
  for (const Operation& operation : operations->maps) {
    const auto* kraus = std::get_if<Kraus>(&operation);
    if (kraus == nullptr) return Kind::qcpt;
    is_pure = is_pure && kraus->size() == 1;
  }
  if (!shape.classical_out.empty()) return use.classical_first ? Kind::instrument : Kind::qcpt;
  return is_pure ? Kind::unitary : Kind::kraus;
}

/// The labels that a row or an outcome stands for, separated by commas.
std::string labels_at(std::span<const Sort> sorts, std::size_t position) {
  std::vector<std::string> labels(sorts.size());
  for (std::size_t i = sorts.size(); i-- > 0; position /= sorts[i].size()) {
    labels[i] = spell(sorts[i].label(position % sorts[i].size()));
  }
  return fmt::to_string(fmt::join(labels, ", "));
}

class ExpressionWriter {
 public:
  ExpressionWriter(const TableUse& use, std::span<const std::string> subjects, std::size_t indent)
      : use_(use), shape_(use.table.shape), subjects_(subjects), kind_(choose_kind(use)), indent_(indent) {}

  std::string write() && {
    if (kind_ == Kind::value && std::holds_alternative<Identity>(use_.table.entries)) return subjects_[0];
    write_rows(0);
    return std::move(text_);
  }

 private:
  /// A `match` tries its rows in turn, so a large table is a few levels of small ones.
  static constexpr std::size_t most_rows = 256;
  static constexpr std::size_t longest_list = 90;

  void new_line() { text_.append("\n").append(indent_, ' '); }

  void write_rows(std::size_t first_subject) {
    if (first_subject == subjects_.size()) return write_row(next_row_++);
    const std::span<const Sort> sorts = std::span(use_.classical_inputs).subspan(first_subject);
    std::size_t rows = 1;
    std::size_t count = 0;
    while (count < sorts.size() && (rows == 1 || rows * sorts[count].size() <= most_rows))
      rows *= sorts[count++].size();
    text_ += fmt::format("match {} {{", fmt::join(subjects_.subspan(first_subject, count), ", "));
    indent_ += 2;
    for (std::size_t row = 0; row < rows; ++row) {
      check_interrupt();
      new_line();
      text_ += labels_at(sorts.first(count), row) + " => ";
      write_rows(first_subject + count);
      text_ += ',';
    }
    indent_ -= 2;
    new_line();
    text_ += '}';
  }

  void write_row(std::size_t row) {
    if (kind_ == Kind::value) {
      const std::string labels =
          labels_at(use_.classical_outputs, std::get<Deterministic>(use_.table.entries).outcomes[row]);
      text_ += use_.classical_outputs.size() == 1 ? labels : "[" + labels + "]";
    } else if (kind_ == Kind::cpt) {
      const double* values =
          std::get<Probabilities>(use_.table.entries).values.data() + row * shape_.outcomes();
      write_numbers(shape_.outcomes(), [&](std::size_t i) { return values[i]; });
    } else if (shape_.classical_out.empty()) {
      write_operation(operation_at(use_.table, row, 0));
    } else {
      write_list(shape_.outcomes(),
                 [&](std::size_t i) { write_operation(operation_at(use_.table, row, i)); });
    }
  }

  void write_operation(const Operation& operation) {
    const auto* kraus = std::get_if<Kraus>(&operation);
    const Matrix* only = kraus != nullptr && kraus->size() == 1 ? kraus->data() : nullptr;
    if (kind_ == Kind::state && only != nullptr) {
      write_numbers(only->rows, [&](std::size_t i) { return only->entries[i]; });
    } else if (kind_ == Kind::povm && only != nullptr) {
      text_ += "ket(";
      write_numbers(only->columns, [&](std::size_t i) { return std::conj(only->entries[i]); });
      text_ += ')';
    } else if (kind_ == Kind::povm) {
      write_matrix(transpose(choi_matrix(operation, shape_)));
    } else if (kind_ == Kind::state || kind_ == Kind::qcpt) {
      write_matrix(choi_matrix(operation, shape_));
    } else if (kind_ == Kind::unitary) {
      write_matrix(*only);
    } else if (kraus->empty()) {
      write_list(1,
                 [&](std::size_t) { write_matrix(Matrix(shape_.dimension_out(), shape_.dimension_in())); });
    } else {
      write_list(kraus->size(), [&](std::size_t i) { write_matrix((*kraus)[i]); });
    }
  }

  void write_matrix(const Matrix& matrix) {
    write_list(matrix.rows, [&](std::size_t row) {
      write_numbers(matrix.columns, [&](std::size_t column) { return matrix(row, column); });
    });
  }

  /// On one line if that is short, and else a line for each item.
  template <class WriteItem>
  void write_list(std::size_t count, WriteItem write_item) {
    const std::size_t start = text_.size();
    text_ += '[';
    for (std::size_t i = 0; i < count && text_.size() - start <= longest_list; ++i) {
      if (i > 0) text_ += ", ";
      write_item(i);
    }
    if (text_.size() - start > longest_list) {
      text_.resize(start + 1);
      indent_ += 2;
      for (std::size_t i = 0; i < count; ++i) {
        new_line();
        write_item(i);
        text_ += ',';
      }
      indent_ -= 2;
      new_line();
    }
    text_ += ']';
  }

  template <class Number>
  void write_numbers(std::size_t count, Number number) {
    text_ += '[';
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) text_ += ", ";
      write_number(number(i));
    }
    text_ += ']';
  }

  void write_number(Complex z) {
    const auto out = std::back_inserter(text_);
    if (z.imag() == 0) {
      fmt::format_to(out, "{}", z.real() == 0 ? 0.0 : z.real());
    } else if (z.real() == 0) {
      fmt::format_to(out, "{}i", z.imag());
    } else {
      fmt::format_to(out, "{} {} {}i", z.real(), z.imag() < 0 ? '-' : '+', std::abs(z.imag()));
    }
  }

  const TableUse& use_;
  const Shape& shape_;
  std::span<const std::string> subjects_;
  Kind kind_;
  std::size_t indent_;
  std::size_t next_row_ = 0;
  std::string text_;
};

bool is_exact_as_number(std::int64_t integer) {
  constexpr std::int64_t largest = std::int64_t{1} << 53U;
  return -largest <= integer && integer <= largest;
}

}  // namespace

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    // A string cannot hold a line break, so it gets the break's picture.
    literal += c == '\n' ? "␊" : c == '\r' ? "␍" : std::string(1, c);
  }
  return literal + '"';
}

std::string spell(Label label) {
  return label.is_integer() && is_exact_as_number(label.integer()) ? label.text()
                                                                   : string_literal(label.text());
}

std::string spell(Sort sort) {
  if (sort.is_quantum() || (sort.is_range() && is_exact_as_number(sort.label(0).integer())))
    return sort.text();
  std::vector<std::string> labels;
  for (std::uint32_t i = 0; i < sort.size(); ++i) labels.push_back(spell(sort.label(i)));
  return fmt::format("{{{}}}", fmt::join(labels, ", "));
}

std::string_view kind_of(const TableUse& use) {
  return kind_words[static_cast<std::size_t>(choose_kind(use))];
}

std::string expression_of(const TableUse& use, std::span<const std::string> subjects, std::size_t indent) {
  return ExpressionWriter(use, subjects, indent).write();
}

}  // namespace qpn
