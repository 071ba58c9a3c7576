#include "base/stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cfenv>
#include <csetjmp>
#include <exception>
#include <memory>
#include <utility>

// These are there only under a sanitizer, which must be told of each change of stack.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom,
                                                              std::size_t* size);
extern "C" [[gnu::weak]] void* __tsan_get_current_fiber();
extern "C" [[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
extern "C" [[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
extern "C" [[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

namespace qpn {
namespace {

/// Ample for `limits::depth` levels even without optimization. Only the pages that are reached take memory.
constexpr std::size_t stack_bytes = std::size_t{100} << 20U, guard_bytes = std::size_t{1} << 16U;

/// A second stack. The two sides hand each other tasks, and each waits until its task is done.
class Fiber {
 public:
  explicit Fiber(void* memory) : memory_(memory), deep_{.bottom = memory, .size = stack_bytes} {
    mprotect(memory, guard_bytes, PROT_NONE);
    getcontext(&entry_);
    entry_.uc_stack.ss_sp = memory;
    entry_.uc_stack.ss_size = stack_bytes;
    makecontext(&entry_, start, 0);
    if (__tsan_create_fiber != nullptr) deep_.in_sanitizer = __tsan_create_fiber(0);
  }
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() {
    if (deep_.in_sanitizer != nullptr) __tsan_destroy_fiber(deep_.in_sanitizer);
    munmap(memory_, stack_bytes);
  }

  /// That of this thread, while it is in use.
  static inline thread_local Fiber* current = nullptr;
  bool is_on_deep_side = false;

  void run_on_other_side(const std::function<void()>& task) {
    task_ = &task;
    change_sides();
    serve();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct Side {
    sigjmp_buf registers{};
    const void* bottom = nullptr;
    std::size_t size = 0;
    void* in_sanitizer = nullptr;
  };

  static void start() {
    if (__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(nullptr, &current->own_.bottom, &current->own_.size);
    // The caller's way of rounding, or of flushing tiny numbers, is not ours.
    std::fesetenv(FE_DFL_ENV);
    // It never ends: after each task, it waits for the next.
    current->serve();
  }

  /// Does the other side's tasks until it has none, which means that it has done ours.
  void serve() {
    while (task_ != nullptr) {
      try {
        (*std::exchange(task_, nullptr))();
      } catch (...) {
        failure_ = std::current_exception();
      }
      change_sides();
    }
  }

  /// By long jumps, since `swapcontext` calls the system, which is a tenth of a small query's time.
  [[gnu::noinline]] void change_sides() {
    Side* const volatile from = is_on_deep_side ? &deep_ : &own_;
    Side* const volatile to = is_on_deep_side ? &own_ : &deep_;
    is_on_deep_side = !is_on_deep_side;
    void* saved = nullptr;
    std::fenv_t environment{};
    std::fegetenv(&environment);
    if (sigsetjmp(from->registers, 0) == 0) {
      if (__sanitizer_start_switch_fiber != nullptr)
        __sanitizer_start_switch_fiber(&saved, to->bottom, to->size);
      if (__tsan_switch_to_fiber != nullptr) {
        from->in_sanitizer = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->in_sanitizer, 0);
      }
      if (has_started_) siglongjmp(to->registers, 1);
      has_started_ = true;
      setcontext(&entry_);
    }
    if (__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(saved, &to->bottom, &to->size);
    std::fesetenv(&environment);
  }

  void* memory_;
  Side own_, deep_;
  ucontext_t entry_{};
  bool has_started_ = false;
  const std::function<void()>* task_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

void on_deep_stack(const std::function<void()>& work) {
  if (Fiber::current != nullptr)
    return Fiber::current->is_on_deep_side ? work() : Fiber::current->run_on_other_side(work);
  // The thread keeps its stack for the next call. A destructor that runs after the thread's own gets a new
  // one.
  static thread_local bool has_ended = false;
  struct Spare {
    std::unique_ptr<Fiber> fiber;
    ~Spare() { has_ended = true; }
  };
  static thread_local Spare spare;
  auto fiber = has_ended ? nullptr : std::move(spare.fiber);
  if (!fiber) {
    void* memory = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    // Under a tight cap on memory, all but the deepest programs still run.
    if (memory == MAP_FAILED) return work();
    fiber = std::make_unique<Fiber>(memory);
  }
  struct Use {
    std::unique_ptr<Fiber>& fiber;
    ~Use() {
      Fiber::current = nullptr;
      if (!has_ended) spare.fiber = std::move(fiber);
    }
  } const use{fiber};
  Fiber::current = fiber.get();
  fiber->run_on_other_side(work);
}

void on_callers_stack(const std::function<void()>& work) {
  if (Fiber::current == nullptr || !Fiber::current->is_on_deep_side) return work();
  Fiber::current->run_on_other_side(work);
}

}  // namespace qpn
