#pragma once

#include <cstdint>
#include <vector>

#include "engine/raw_network.hpp"

namespace qpn::engine {

/// Drops from a raw network's domains the values at which some factor is zero throughout (arc consistency).
/// The functions here return false once they find the whole network to be zero.
template <class T>
class Support {
 public:
  using Factor = typename RawNetwork<T>::Factor;

  explicit Support(RawNetwork<T>& raw);

  /// Sweeps to and fro over all factors until nothing changes, or a few times at most.
  bool narrow_all();
  /// Looks at a factor of the raw network again if one of its domains has changed.
  bool refresh(std::size_t factor);
  bool narrow(const Factor& factor);
  /// No more values are dropped from this index.
  void lock(Index index) { changed_[index] = locked; }

 private:
  static constexpr std::uint32_t locked = tensor::no_index;

  void spare_shared_tables(const std::vector<bool>& were_whole);
  bool find_support(const Factor& factor);
  void scan_dense(const Factor& factor);
  void scan_function(const Factor& factor);
  std::uint8_t* project(std::span<const Axis> axes, const std::vector<std::uint8_t>& hits,
                        std::uint8_t* flags);

  RawNetwork<T>& raw_;
  /// When each index last changed and each factor was last looked at.
  std::vector<std::uint32_t> changed_, visited_;
  std::uint32_t clock_ = 1;
  /// For each value of each index of the factor in hand, whether an entry there is not zero.
  std::vector<std::uint8_t> supported_;
  Memo<std::vector<std::uint8_t>> memo_;
  std::vector<Axis> axes_;
  std::vector<std::size_t> rows_, columns_;
  std::vector<std::uint8_t> row_hits_, column_hits_;
};

extern template class Support<double>;
extern template class Support<tensor::Complex>;
extern template class Support<BigFloat>;
extern template class Support<BigComplex>;

}  // namespace qpn::engine
