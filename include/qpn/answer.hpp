#pragma once

#include <Eigen/Core>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "qpn/answer_kind.hpp"
#include "qpn/context.hpp"
#include "qpn/problem.hpp"
#include "qpn/qfactor.hpp"

namespace qpn {

struct Result;

/// A value in the shapes of JSON: null, a truth, a number, a label or other text, a list, or named members.
struct Data {
  using List = std::vector<Data>;
  struct Member;
  using Members = std::vector<Member>;
  std::variant<std::monostate, bool, double, std::complex<double>, std::string, List, Members> content;
};
struct Data::Member {
  std::string name;
  Data data;
};

/// A read-only list whose items are made from an answer's buffer when they are asked for.
template <class Item>
class ListView {
 public:
  using Read = Item (*)(const Result&, std::size_t);
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = Item;
    using difference_type = std::ptrdiff_t;
    using reference = const Item;
    using pointer = void;

    const ListView* list = nullptr;
    std::size_t position = 0;
    reference operator*() const { return (*list)[position]; }
    Iterator& operator++() { return *this = {list, position + 1}; }
    Iterator operator++(int) { return {list, position++}; }
    friend bool operator==(Iterator, Iterator) = default;
  };

  ListView() = default;
  ListView(std::shared_ptr<const Result> result, std::size_t size, Read read)
      : result_(std::move(result)), size_(size), read_(read) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Item operator[](std::size_t position) const {
    if (position >= size_) throw std::out_of_range("this answer has no item " + std::to_string(position));
    return read_(*result_, position);
  }
  [[nodiscard]] Item at(std::size_t position) const { return (*this)[position]; }
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size_}; }
  operator std::vector<Item>() const { return {begin(), end()}; }

 private:
  std::shared_ptr<const Result> result_;
  std::size_t size_ = 0;
  Read read_ = nullptr;
};

/// The answer to a query or a search. Its numbers lie in one buffer, which copies share and which outlives
/// the model. What does not apply to its kind is empty.
class Answer {
 public:
  using Kind = AnswerKind;

  Answer();
  explicit Answer(Result&& result);

  /// A table's bare targets and then its bare conditions; or the names of `marginals`, `map` or `sample`.
  ListView<RandomVariable> names;
  /// For each row of a table, or for each name of `marginals`, record after record: a number as 1 by 1, a
  /// list as a column, or a matrix. A row whose conditions are impossible is 0 by 0. For `map`, its
  /// probability.
  ListView<Eigen::MatrixXcd> values;
  /// For each sample or assignment: the position of each name's label.
  ListView<std::vector<std::uint32_t>> assignments;
  std::optional<double> log_evidence;

  /// The value of a row that is a real number.
  [[nodiscard]] double number(std::size_t row = 0) const;
  /// The value of a row, whatever it is; null if its conditions are impossible.
  [[nodiscard]] Data item(std::size_t row = 0) const;
  /// The natural logarithm of a row that is a probability, which is right even below the range of doubles.
  [[nodiscard]] double log_number(std::size_t row = 0) const;

  [[nodiscard]] Kind kind() const;
  /// The text of the query, and the title of its net.
  [[nodiscard]] const std::string& query() const;
  [[nodiscard]] const std::string& net() const;
  /// How many of a table's names are targets.
  [[nodiscard]] std::size_t target_count() const;
  /// The quantum names that the matrices of a state or a semantics are over.
  [[nodiscard]] const std::vector<std::string>& qubits() const;
  /// The variables of the loops around the query.
  [[nodiscard]] Data::Members sweep() const;
  /// What else is known, under the names that JSON gives it: `at` for a search, and so on.
  [[nodiscard]] Data::Members extras() const;

  /// Whether the values are all numbers, or lists of one shape. If not, only `item` gives them.
  [[nodiscard]] bool is_array() const;
  /// The axes of `numbers`: for a table, one for each name, and for other kinds just one; then those of a
  /// value.
  [[nodiscard]] std::vector<std::size_t> shape() const;
  /// Whether each number takes two places, as a `std::complex` does.
  [[nodiscard]] bool is_complex() const;
  /// The buffer, with the last axis varying fastest. A row whose conditions are impossible is NaN.
  [[nodiscard]] std::span<const double> numbers() const;
  /// All the assignments, one after another.
  [[nodiscard]] std::span<const std::uint32_t> positions() const;

  /// As `qpnc` prints it.
  [[nodiscard]] std::string text(TextStyle style = {}) const;

 private:
  friend struct Access;
  std::shared_ptr<const Result> result_;
};

/// The bytes of a file of answers, in a format of the command: `text`, `json`, `csv`, `npy`, `latex`, `svg`,
/// `tikz`, `b8`.
std::string formatted(std::span<const Answer> answers, const std::string& format);

/// The same, piece by piece. Samples that were left undrawn are drawn as they are written.
void write_formatted(std::span<const Answer> answers, const std::string& format,
                     const std::function<void(std::string_view bytes)>& put, const Context& context = {});

/// The command's JSON report. The members of `emitted`, which is what `Net::emit` gives as JSON, are added.
std::string json_report(std::span<const Answer> answers, std::span<const Problem> problems,
                        const std::string& emitted = "");
/// The same, piece by piece.
void write_json_report(std::span<const Answer> answers, std::span<const Problem> problems,
                       const std::string& emitted, const std::function<void(std::string_view bytes)>& put);

/// A Q-factor as a table of numbers or matrices, under a title.
Answer answer_of(const QFactor& factor, const std::string& title);

/// The Kraus operators of each operation, as the REPL shows them.
std::string text_of(const Instrument& instrument);

}  // namespace qpn
