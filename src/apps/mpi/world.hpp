#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "qpn/problem.hpp"

namespace qpn::mpi {

/// The processes of one `mpirun`. Each runs the whole command, and only rank 0 is heard. Before they
/// exchange anything they compare notes, and if one has met an error that the others have not, it gives its
/// message and all exit, so that none waits for ever.
class World {
 public:
  World(int& count, char**& words);
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(size_); }
  /// How many ranks run on this rank's machine.
  [[nodiscard]] std::size_t neighbours() const;

  /// Gives the errors so far, which are what the ranks compare.
  void watch(std::function<std::span<const Problem>()> errors) { errors_so_far_ = std::move(errors); }

  /// Every rank makes the same calls of these, in the same order.
  [[nodiscard]] std::size_t least(std::size_t own) const;
  void broadcast(std::span<std::byte> bytes, std::size_t from) const;
  void broadcast(std::string& text, std::size_t from) const;
  [[noreturn]] void finish(int status) const;

 private:
  void agree(std::int64_t intent) const;

  int rank_ = 0;
  int size_ = 1;
  /// Where standard error went before it was silenced.
  int errors_;
  std::function<std::span<const Problem>()> errors_so_far_;
};

}  // namespace qpn::mpi
