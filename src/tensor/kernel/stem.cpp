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

/// The blocks of a pass, in bundles of as many as a packet has lanes. Each bundle is a task.
template <class T>
class Bundles {
 public:
  static constexpr bool complex = std::is_same_v<T, Complex>;
  static constexpr std::size_t parts = complex ? 2 : 1;
  static constexpr std::size_t lanes = 16 / parts;

  struct Bundle {
    Odometer selection;
    Spread before;
    Spread after;
    /// Lanes beyond so many repeat the last block.
    std::size_t filled;
  };

  Bundles(const StemPass& pass, const Tuning& tuning)
      : width(tuning.vector_width),
        pass_(pass),
        loads_(in_memory_order(pass.loaded)),
        stores_(in_memory_order(pass.stored)),
        blocks_(volume(pass.blocks)),
        bundles_((blocks_ - 1) / lanes + 1) {
    for (const GateKernel& gate : pass.gates) staged = std::max(staged, gate.inputs());
  }

  [[nodiscard]] std::size_t count() const { return bundles_ * volume(pass_.selectors); }

  [[nodiscard]] Bundle operator[](std::size_t task) const {
    const std::size_t first = task % bundles_ * lanes;
    Bundle bundle{Odometer(pass_.selectors, task / bundles_), {}, {}, std::min(lanes, blocks_ - first)};
    Odometer block(pass_.blocks, first);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Offsets at = (bundle.selection.at() + block.at()) * parts;
      for (std::size_t part = 0; part < parts; ++part) {
        bundle.before[lane * parts + part] = at.a + part;
        bundle.after[lane * parts + part] = at.c + part;
      }
      if (lane + 1 < bundle.filled) block.advance();
    }
    return bundle;
  }

  /// These load a block from a constant stem, and store it in any other.
  template <class Entry>
  void move_before(const Bundle& bundle, Entry* stem, Packet* block) const {
    transfer<complex>(loads_, bundle.before, doubles(stem), block, width);
  }
  template <class Entry>
  void move_after(const Bundle& bundle, Entry* stem, Packet* block) const {
    transfer<complex>(stores_, bundle.after, doubles(stem), block, width);
  }

  /// A copy of a block in which the lanes to spare are zero.
  const Packet* masked(const Bundle& bundle, const Packet* block, Packet* copy) const {
    for (std::size_t packet = 0; packet < pass_.packets; ++packet) {
      for (std::size_t place = 0; place < 16; ++place) {
        // Exchanging parts interleaves the first four lanes with the last four.
        const std::size_t lane = complex ? place % 8 / 2 + place % 2 * 4 : place;
        copy[packet].lanes[place] = lane < bundle.filled ? block[packet].lanes[place] : 0;
      }
    }
    return copy;
  }

  unsigned width;
  /// The packets that a gate may need to stage.
  std::size_t staged = 0;

 private:
  static const double* doubles(const T* stem) { return reinterpret_cast<const double*>(stem); }
  static double* doubles(T* stem) { return reinterpret_cast<double*>(stem); }

  const StemPass& pass_;
  std::vector<Offsets> loads_, stores_;
  std::size_t blocks_, bundles_;
};

Packet* packets_of_thread(std::size_t count) {
  thread_local Buffer buffer;
  return buffer.reserve<Packet>(count);
}

/// Takes some bundles back through a pass, adding to the cotangents of the gates in `sums`.
template <class T>
void reverse_bundles(const StemPass& pass, const ReversePass& reverse, const Bundles<T>& bundles,
                     const ReverseOperands<T>& operands, std::pair<std::size_t, std::size_t> tasks, T* sums) {
  const std::size_t count = pass.gates.size(), packets = pass.packets;
  const auto varies = [&](std::size_t gate) { return reverse.gates[gate].start != ReversePass::constant; };
  // Unless gates are undone, each that varies keeps the block that it was applied to.
  std::size_t last = 0, kept = 0;
  for (std::size_t gate = 0; !operands.undone && gate < count; ++gate) {
    if (varies(gate)) last = gate;
    if (varies(gate) || !pass.gates[gate].in_place()) ++kept;
  }
  Packet* const room = packets_of_thread((4 + kept) * packets + bundles.staged);
  Packet* const stage = room + (4 + kept) * packets;
  std::vector<const Packet*> inputs(count, room + 3 * packets);

  for (std::size_t task = tasks.first; task < tasks.second; ++task) {
    const auto bundle = bundles[task];
    const auto apply = [&](const GateKernel& gate, const Packet* from, Packet* to) {
      gate.apply({from, to, stage}, bundle.selection, bundles.width);
    };
    Packet* state = room + 3 * packets;
    if (operands.undone) {
      bundles.move_after(bundle, operands.stem, state);
    } else if (reverse.entries > 0) {
      bundles.move_before(bundle, operands.stem, state);
      for (std::size_t gate = 0; gate < last; ++gate) {
        Packet* const next = varies(gate) || !pass.gates[gate].in_place() ? state + packets : state;
        apply(pass.gates[gate], state, next);
        inputs[gate + 1] = state = next;
      }
    }
    Packet* current = room;
    Packet* other = room + packets;
    bundles.move_after(bundle, operands.after, current);
    for (std::size_t gate = count; gate-- > 0;) {
      const ReversePass::Gate& back = reverse.gates[gate];
      if (operands.undone) apply(*back.adjoint, state, state);
      if (varies(gate)) {
        const bool full = bundle.filled == Bundles<T>::lanes;
        pass.gates[gate].add_products(
            inputs[gate], full ? current : bundles.masked(bundle, current, room + 2 * packets),
            bundle.selection, reinterpret_cast<double*>(sums + back.start), bundles.width);
      }
      apply(back.transpose, current, back.transpose.in_place() ? current : other);
      if (!back.transpose.in_place()) std::swap(current, other);
    }
    if (operands.undone) bundles.move_before(bundle, operands.undone, state);
    if (operands.before) bundles.move_before(bundle, operands.before, current);
  }
}

}  // namespace

template <class T>
void run_pass(const StemPass& pass, const T* before, T* after, const KernelResources& resources) {
  const Bundles<T> bundles(pass, resources.model.tuning);
  resources.workers.share(bundles.count(), resources.work, [&](std::size_t begin, std::size_t end) {
    Packet* const room = packets_of_thread(2 * pass.packets + bundles.staged);
    for (std::size_t task = begin; task < end; ++task) {
      const auto bundle = bundles[task];
      Packet* current = room;
      Packet* other = room + pass.packets;
      bundles.move_before(bundle, before, current);
      for (const GateKernel& gate : pass.gates) {
        gate.apply({current, gate.in_place() ? current : other, room + 2 * pass.packets}, bundle.selection,
                   bundles.width);
        if (!gate.in_place()) std::swap(current, other);
      }
      bundles.move_after(bundle, after, current);
    }
  });
}

template <class T>
void run_reverse_pass(const StemPass& pass, const ReversePass& reverse, const ReverseOperands<T>& operands,
                      const KernelResources& resources) {
  const Bundles<T> bundles(pass, resources.model.tuning);
  // Each share has sums of its own, so that the result does not depend on the threads.
  const std::size_t tasks = bundles.count();
  const auto shares =
      static_cast<std::size_t>(std::clamp(resources.work / resources.model.tuning.chunk_work / 8, 1.0,
                                          std::min(64.0, static_cast<double>(tasks))));
  std::vector<T> sums(shares * reverse.entries);
  resources.workers.share(shares, resources.work, [&](std::size_t begin, std::size_t end) {
    for (std::size_t share = begin; share < end; ++share)
      reverse_bundles(pass, reverse, bundles, operands,
                      {tasks * share / shares, tasks * (share + 1) / shares},
                      sums.data() + share * reverse.entries);
  });
  std::copy_n(sums.begin(), reverse.entries, operands.gates);
  for (std::size_t share = 1; share < shares; ++share) {
    for (std::size_t at = 0; at < reverse.entries; ++at)
      operands.gates[at] += sums[share * reverse.entries + at];
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QPN_INSTANTIATE(T)                                                                       \
  template void run_pass(const StemPass&, const T*, T*, const KernelResources&);                 \
  template void run_reverse_pass(const StemPass&, const ReversePass&, const ReverseOperands<T>&, \
                                 const KernelResources&);
// NOLINTEND(bugprone-macro-parentheses)
QPN_INSTANTIATE(double)
QPN_INSTANTIATE(Complex)
#undef QPN_INSTANTIATE

}  // namespace qpn::tensor
