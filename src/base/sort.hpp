#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/name.hpp"

namespace qpn {

/// A value of a random variable: an integer, or any other text.
class Label {
 public:
  Label() = default;
  explicit Label(std::int64_t integer) : integer_(integer) {}
  /// Text that spells an integer in the usual way is that integer.
  explicit Label(std::string_view text);
  /// The word must not spell an integer.
  explicit Label(Symbol word) : word_(word), is_integer_(false) {}

  [[nodiscard]] bool is_integer() const { return is_integer_; }
  [[nodiscard]] std::int64_t integer() const { return integer_; }
  [[nodiscard]] Symbol word() const { return word_; }
  /// Without quotes.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] std::size_t hash() const { return mix_hashes(word_.hash(), integer_); }
  friend bool operator==(const Label&, const Label&) = default;

 private:
  Symbol word_;
  std::int64_t integer_ = 0;
  bool is_integer_ = true;
};

/// The labels of a random variable, or the dimension of a quantum system. Sorts are interned, so they
/// copy and compare as pointers. A default sort is `bit`.
class Sort {
 public:
  Sort();
  /// The labels must differ from each other.
  static Sort of(const std::vector<Label>& labels);
  /// The integers from `first` up to `first + count - 1`.
  static Sort range(std::int64_t first, std::uint32_t count);
  static Sort qudit(std::uint32_t dimension);
  static Sort qubit();

  [[nodiscard]] bool is_quantum() const { return data_->is_quantum; }
  /// The number of labels, or the dimension.
  [[nodiscard]] std::uint32_t size() const { return data_->size; }
  /// Whether the labels are consecutive ascending integers.
  [[nodiscard]] bool is_range() const { return !data_->is_quantum && data_->labels.empty(); }
  [[nodiscard]] Label label(std::uint32_t position) const {
    return is_range() ? Label(data_->first + position) : data_->labels[position];
  }
  [[nodiscard]] std::optional<std::uint32_t> find(Label label) const;
  /// For messages: `bit`, `0..3`, `{sun, rain}`, with a long list cut short.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] std::size_t hash() const { return std::hash<const void*>()(data_); }
  friend bool operator==(Sort, Sort) = default;

 private:
  struct Data {
    bool is_quantum = false;
    std::uint32_t size = 0;
    std::int64_t first = 0;
    std::vector<Label> labels;

    [[nodiscard]] std::size_t hash() const;
    friend bool operator==(const Data&, const Data&) = default;
  };
  explicit Sort(Data data);

  const Data* data_;
};

struct Variable {
  Name name;
  Sort sort;
};

/// A position in a list of variables. Two positions are two variables, even if they are spelt alike.
enum class NameId : std::uint32_t {};

}  // namespace qpn
