#include "tensor/run/slices.hpp"

#include "tensor/plan/program.hpp"

namespace qpn::tensor {
namespace {

template <class Entry>
const void* gather(const void* leaf, std::size_t start, std::span<const Axis> axes,
                   std::vector<Entry>& copy) {
  copy.resize(volume(axes));
  Odometer point(axes);
  for (Entry& entry : copy) {
    entry = static_cast<const Entry*>(leaf)[start + point.at().c];
    point.advance();
  }
  return copy.data();
}

}  // namespace

template <class T>
Slices<T>::Slices(const Shape& whole, Leaves leaves, std::span<const Index> sliced)
    : whole_(whole), leaves_(leaves), sliced_(sliced) {
  if (sliced.empty()) return;
  count_ = static_cast<std::size_t>(whole.size(sliced));
  values_.resize(whole.index_count());
  selected_.assign(leaves.begin(), leaves.end());
  Axes axes;
  for (std::size_t tensor = 0; tensor < leaves.size(); ++tensor) {
    const auto indices = whole.indices(tensor);
    if (std::ranges::find_first_of(indices, sliced) == indices.end()) continue;
    match(whole, {}, {}, indices.first(indices.size() - (whole.is_function(tensor) ? 1 : 0)), axes);
    cuts_.push_back(
        {tensor, only(axes, [&](const Axis& axis) { return contains(sliced, axis.index); }),
         only(axes, [&](const Axis& axis) { return axis.size > 1 && !contains(sliced, axis.index); })});
  }
}

template <class T>
Leaves Slices<T>::select(std::size_t slice) {
  if (sliced_.empty()) return leaves_;
  for (const Index index : sliced_) {
    values_[index] = static_cast<std::uint32_t>(slice % whole_.dimension(index));
    slice /= whole_.dimension(index);
  }
  for (Cut& cut : cuts_) {
    std::size_t start = 0;
    for (const Axis& axis : cut.fixed) start += values_[axis.index] * axis.stride.c;
    if (!whole_.is_function(cut.tensor)) {
      selected_[cut.tensor] = gather(leaves_[cut.tensor], start, cut.free, cut.entries);
      continue;
    }
    selected_[cut.tensor] = gather(leaves_[cut.tensor], start, cut.free, cut.rows);
    const Index output = whole_.indices(cut.tensor).back();
    if (!contains(sliced_, output)) continue;
    for (std::uint32_t& row : cut.rows) row = row == values_[output] ? 0 : no_output;
  }
  return selected_;
}

template class Slices<double>;
template class Slices<Complex>;
template class Slices<BigFloat>;
template class Slices<BigComplex>;

}  // namespace qpn::tensor
