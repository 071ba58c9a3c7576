#include "apps/mpi/world.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "apps/mpi/messages.hpp"

namespace qpn::mpi {
namespace {

/// What a rank is about to do, if that is not to exchange so many bytes.
constexpr std::int64_t finishing = -1;

[[noreturn]] void leave(int status) {
  flush_streams();
  // `mpirun` stops every rank as soon as one fails, so none leaves before all have spoken.
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  std::exit(status);
}

}  // namespace

World::World(int& count, char**& words) : errors_(dup(STDERR_FILENO)) {
  int provided = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (rank_ == 0) return;
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

std::size_t World::neighbours() const {
  agree(0);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int count = 1;
  MPI_Comm_size(machine, &count);
  MPI_Comm_free(&machine);
  return static_cast<std::size_t>(count);
}

std::size_t World::least(std::size_t own) const {
  std::uint64_t number = own;
  agree(sizeof number);
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_UINT64_T, MPI_MIN, MPI_COMM_WORLD);
  return number;
}

void World::broadcast(std::span<std::byte> bytes, std::size_t from) const {
  agree(std::ssize(bytes));
  constexpr std::size_t longest = std::size_t{1} << 30U;
  for (std::size_t start = 0; start < bytes.size(); start += longest) {
    const auto count = static_cast<int>(std::min(longest, bytes.size() - start));
    MPI_Bcast(&bytes[start], count, MPI_BYTE, static_cast<int>(from), MPI_COMM_WORLD);
  }
}

void World::broadcast(std::string& text, std::size_t from) const {
  std::uint64_t length = text.size();
  broadcast(std::as_writable_bytes(std::span(&length, 1)), from);
  text.resize(length);
  broadcast(std::as_writable_bytes(std::span(text)), from);
}

void World::finish(int status) const {
  agree(finishing);
  leave(status);
}

void World::agree(std::int64_t intent) const {
  using Note = std::array<std::int64_t, 2>;
  const auto met = errors_so_far_ ? errors_so_far_() : std::span<const Problem>();
  const Note own{std::ssize(met), intent};
  std::vector<Note> notes(size());
  MPI_Allgather(own.data(), 2, MPI_INT64_T, notes.data(), 2, MPI_INT64_T, MPI_COMM_WORLD);
  if (std::ranges::count(notes, own) == size_) return;

  const auto errors = [](const Note& note) { return note[0]; };
  const auto worst = std::ranges::max_element(notes, {}, errors);
  const std::int64_t common = errors(*std::ranges::min_element(notes, {}, errors));
  // Rank 0 has shown its errors by the time that it finishes.
  if (worst - notes.begin() == rank_ && (rank_ != 0 || intent != finishing || own[0] == common)) {
    Problem why = own[0] > common
                      ? met[static_cast<std::size_t>(common)]
                      : Problem{.code = "import",
                                .message = "the ranks are not doing the same work",
                                .hints = {"each needs the same files, arguments and build of `qpnc-mpi`"}};
    if (own[0] > common) why.message += fmt::format(", on rank {}", rank_);
    dup2(errors_, STDERR_FILENO);
    std::fputs(why.text().c_str(), stderr);
  }
  leave(1);
}

}  // namespace qpn::mpi
