#include "tensor/kernel/stem.hpp"

#include <algorithm>
#include <utility>

#include "tensor/kernel/vectors.hpp"
#include "tensor/memory.hpp"

namespace qpn::tensor {
namespace {

/// Where the 16 doubles of a packet lie in the stem, from a place that depends on the packet.
using Spread = std::array<std::size_t, 16>;

/// How many packets ahead memory is asked for.
constexpr std::size_t lookahead = 24;

/// How many doubles at a time are contiguous, up to 8.
std::size_t run_of(const Spread& spread) {
  std::size_t run = 8;
  for (std::size_t i = 1; i < spread.size(); ++i) {
    while (i % run != 0 && spread[i] != spread[i - 1] + 1) run /= 2;
  }
  return run;
}

/// Reads a vector from runs of the stem, or writes it there.
template <int width, int run, class Double, int... lanes>
void move_runs(Vector<width>& vector, Double* stem, const std::size_t* spread,
               std::integer_sequence<int, lanes...> /*of a half*/) {
  constexpr bool reads = std::is_const_v<Double>;
  if constexpr (width <= run && reads) {
    load(vector, stem + *spread);
  } else if constexpr (width <= run) {
    store(vector, stem + *spread);
  } else if constexpr (width == 2 && reads) {
    vector = Vector<2>{stem[spread[0]], stem[spread[1]]};
  } else if constexpr (width == 2) {
    stem[spread[0]] = vector[0];
    stem[spread[1]] = vector[1];
  } else {
    constexpr int half = width / 2;
    Vector<half> low{};
    Vector<half> high{};
    if constexpr (!reads) {
      low = __builtin_shufflevector(vector, vector, lanes...);
      high = __builtin_shufflevector(vector, vector, (half + lanes)...);
    }
    move_runs<half, run>(low, stem, spread, std::make_integer_sequence<int, half / 2>{});
    move_runs<half, run>(high, stem, spread + half, std::make_integer_sequence<int, half / 2>{});
    if constexpr (reads) vector = __builtin_shufflevector(low, high, lanes..., (half + lanes)...);
  }
}

/// Turns two vectors of complex numbers into one of real parts and one of imaginary parts, or back.
template <int width, int... lanes>
void exchange_parts(Vector<width>& x, Vector<width>& y, std::integer_sequence<int, lanes...> /*all*/) {
  const Vector<width> evens = __builtin_shufflevector(x, y, (lanes % 2 == 0 ? lanes : width + lanes - 1)...);
  y = __builtin_shufflevector(x, y, (lanes % 2 == 0 ? lanes + 1 : width + lanes)...);
  x = evens;
}

/// Loads a block from the stem if that is constant, and otherwise stores it.
template <int width, int run, bool complex, class Double>
void transfer_by(std::span<const Offsets> places, const Spread spread, Double* stem, Packet* block) {
  constexpr bool reads = std::is_const_v<Double>;
  constexpr int parts = complex ? 2 : 1;
  constexpr auto all = std::make_integer_sequence<int, width>{};
  constexpr auto half = std::make_integer_sequence<int, width / 2>{};
  for (std::size_t i = 0; i < places.size(); ++i) {
    Double* const entries = stem + parts * places[i].a;
    double* const packet = block[places[i].c].lanes.data();
    // A cache line holds runs of several packets, which take turns to ask for it.
    const double* const later = stem + parts * places[std::min(i + lookahead, places.size() - 1)].a;
    __builtin_prefetch(later + spread[i * run % 8]);
    __builtin_prefetch(later + spread[i * run % 8 + 8]);
#pragma GCC unroll 4
    for (int lane = 0; lane < 8; lane += width) {
      Vector<width> low{};
      Vector<width> high{};
      if constexpr (!reads) {
        load(low, packet + lane);
        load(high, packet + 8 + lane);
        if constexpr (complex) exchange_parts<width>(low, high, all);
      }
      move_runs<width, run>(low, entries, &spread[lane], half);
      move_runs<width, run>(high, entries, &spread[8 + lane], half);
      if constexpr (reads) {
        if constexpr (complex) exchange_parts<width>(low, high, all);
        store(low, packet + lane);
        store(high, packet + 8 + lane);
      }
    }
  }
}

template <bool complex, class Double>
void transfer(std::span<const Offsets> places, const Spread& spread, Double* stem, Packet* block,
              unsigned vector_width) {
  const std::size_t run = run_of(spread);
  vectorized(vector_width, [&](auto widest) {
    constexpr int width = decltype(widest)::value;
    if (run == 8) return transfer_by<width, 8, complex>(places, spread, stem, block);
    if (run == 4) return transfer_by<width, 4, complex>(places, spread, stem, block);
    if (run == 2 || complex) return transfer_by<width, 2, complex>(places, spread, stem, block);
    transfer_by<width, 1, complex>(places, spread, stem, block);
  });
}

std::vector<Offsets> in_memory_order(Axes axes) {
  std::ranges::sort(axes, {}, [](const Axis& axis) { return axis.stride.a; });
  return tabulate(axes);
}

}  // namespace

template <class T>
void run_pass(const StemPass& pass, const T* before, T* after, const KernelResources& resources) {
  constexpr bool complex = std::is_same_v<T, Complex>;
  constexpr std::size_t parts = complex ? 2 : 1;
  constexpr std::size_t lanes = 16 / parts;
  const std::vector<Offsets> loads = in_memory_order(pass.loaded);
  const std::vector<Offsets> stores = in_memory_order(pass.stored);
  const std::size_t blocks = volume(pass.blocks);
  const std::size_t bundles = (blocks - 1) / lanes + 1;
  const unsigned width = resources.model.tuning.vector_width;
  std::size_t staged = 0;
  for (const GateKernel& gate : pass.gates) staged = std::max(staged, gate.inputs());

  resources.workers.share(
      bundles * volume(pass.selectors), resources.work, [&](std::size_t begin, std::size_t end) {
        thread_local Buffer buffer;
        auto* const room = buffer.reserve<Packet>(2 * pass.packets + staged);
        for (std::size_t task = begin; task < end; ++task) {
          const Odometer selection(pass.selectors, task / bundles);
          const std::size_t first = task % bundles * lanes;
          Odometer block(pass.blocks, first);
          Spread from;
          Spread to;
          // Lanes to spare repeat the last block.
          for (std::size_t lane = 0; lane < lanes; ++lane) {
            const Offsets at = (selection.at() + block.at()) * parts;
            for (std::size_t part = 0; part < parts; ++part) {
              from[lane * parts + part] = at.a + part;
              to[lane * parts + part] = at.c + part;
            }
            if (first + lane + 1 < blocks) block.advance();
          }
          Packet* current = room;
          Packet* other = room + pass.packets;
          transfer<complex>(loads, from, reinterpret_cast<const double*>(before), current, width);
          for (const GateKernel& gate : pass.gates) {
            gate.apply({current, gate.in_place() ? current : other, room + 2 * pass.packets}, selection,
                       width);
            if (!gate.in_place()) std::swap(current, other);
          }
          transfer<complex>(stores, to, reinterpret_cast<double*>(after), current, width);
        }
      });
}

template void run_pass(const StemPass&, const double*, double*, const KernelResources&);
template void run_pass(const StemPass&, const Complex*, Complex*, const KernelResources&);

}  // namespace qpn::tensor
