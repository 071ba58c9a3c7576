#include <algorithm>
#include <cstdio>
#include <thread>

#include "api/access.hpp"
#include "apps/cli/batch.hpp"
#include "apps/cli/process.hpp"
#include "apps/mpi/messages.hpp"
#include "apps/mpi/sweeps.hpp"
#include "base/output.hpp"
#include "tensor/memory.hpp"

int main(int count, char** words) {
  qpn::prepare_process();
  qpn::mpi::World world(count, words);
  auto parsed = qpn::parse_options(count, words);
  if (const auto* status = std::get_if<int>(&parsed)) world.finish(*status);
  auto& options = std::get<qpn::Options>(parsed);
  if (options.interactive || options.language_server || options.reformat || options.files.empty() ||
      options.files[0] == "-") {
    std::fputs("qpnc-mpi runs the queries of a file that every rank can read; use qpnc for anything else\n",
               stderr);
    world.finish(2);
  }

  // Ranks share their machine, and plan alike only if they have the same memory.
  const std::size_t neighbours = world.neighbours();
  options.memory =
      world.least(options.memory != 0 ? options.memory : qpn::tensor::default_memory() / neighbours);
  if (options.threads == 0)
    options.threads = std::max<unsigned>(1, std::thread::hardware_concurrency() / neighbours);
  if (world.rank() != 0) options.output = options.learned = "";
  if (world.rank() == 0 &&
      (options.output.empty() || qpn::is_stream(options.output) || qpn::is_stream(options.learned)))
    qpn::mpi::hold_messages();

  // `mpirun` gives each rank a terminal, wherever its own output goes.
  qpn::Batch batch(options, true);
  qpn::Session* session = nullptr;
  world.watch([&] {
    if (session != nullptr) session->tell();
    return std::span<const qpn::Problem>(batch.errors);
  });
  batch.on_model = [&](const qpn::Model& model) {
    session = &qpn::Access::session(model);
    session->engine.settings().team = {
        world.rank(), world.size(),
        [&](std::span<std::byte> bytes, std::size_t from) { world.broadcast(bytes, from); }};
    // A picture needs the net itself, which does not travel.
    if (!qpn::picture_format(options.format)) qpn::mpi::share_sweeps(*session, world);
  };
  world.finish(batch.run());
}
