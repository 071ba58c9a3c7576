#pragma once

#include <cstddef>
#include <filesystem>

namespace qpn::tensor {

/// Most of the bytes that this process could still take, by the system's count, its control groups and its
/// own limits. `root` is where /proc and /sys are.
std::size_t default_memory(const std::filesystem::path& root = "/");

/// Uninitialized memory that starts on a cache line, and is kept from one use to the next.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  /// Room for `count` of `T`. What it held before is lost.
  template <class T>
  T* reserve(std::size_t count) {
    return static_cast<T*>(reserve_bytes(count * sizeof(T)));
  }
  void release();
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void* reserve_bytes(std::size_t bytes);

  void* start_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace qpn::tensor
