#pragma once

// Calling the library from Python: without the GIL, open to Ctrl-C, and with its mistakes as Python's.

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "qpn/context.hpp"
#include "qpn/problem.hpp"

namespace qpn::python {

namespace nb = nanobind;

/// Files may hold any bytes, and messages quote them.
inline nb::object text(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

inline nb::object problems_module() { return nb::module_::import_("qpn._problems"); }

inline nb::object converted(const std::optional<Place>& place) {
  if (!place) return nb::none();
  return problems_module().attr("Place")(text(place->file), place->line, place->column, text(place->marked));
}

inline nb::object converted(const Problem& problem) {
  nb::list related, hints;
  for (const auto& each : problem.related)
    related.append(nb::make_tuple(text(each.message), converted(each.place)));
  for (const auto& hint : problem.hints) hints.append(text(hint));
  return problems_module().attr("Diagnostic")(text(problem.severity), text(problem.code),
                                              text(problem.message), converted(problem.place), related, hints,
                                              text(problem.text()));
}

/// One call in hand on this thread.
class Call {
 public:
  Call() : outer_(std::exchange(current, this)) {
    context.should_stop = [this] {
      in_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
      return false;
    };
    context.progress = [this](double share) { show(share, ""); };
    context.status = [this](const std::string& line) { show(0, line); };
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { current = outer_; }

  /// The listener of every model. Errors come later, as the exception.
  static void note(const Problem& problem) {
    if (current != nullptr && !problem.is_error()) current->remarks_.push_back(problem);
  }

  /// With the GIL held again: raises what a callback raised, gives the warnings, and raises the call's own
  /// failure.
  void finish(const std::exception_ptr& failure) {
    if (raised_) std::rethrow_exception(raised_);
    if (has_shown_) problems_module().attr("progress")(1.0, "");
    for (const auto& remark : remarks_) problems_module().attr("warn")(converted(remark));
    if (!failure) return;
    try {
      std::rethrow_exception(failure);
    } catch (const ModelError& error) {
      raise(error);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      raise(ModelError("value", error.what()));
    }
  }

  Context context;

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] static void raise(const ModelError& error) {
    nb::list diagnostics;
    for (const auto& problem : error.problems()) diagnostics.append(converted(problem));
    const auto exception = problems_module().attr("Error")(text(error.what()), diagnostics);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
    throw nb::python_error();
  }

  /// Whatever the step raises stops the call.
  template <class Step>
  void in_python(const Step& step) {
    const nb::gil_scoped_acquire held;
    try {
      if (!raised_) step();
    } catch (const nb::python_error&) {
      raised_ = std::current_exception();
      context.cancelled = true;
    }
  }

  void show(double share, const std::string& line) {
    // Short calls show nothing, and long ones redraw no faster than the eye follows.
    constexpr std::chrono::milliseconds first_wait(500), later_wait(200);
    const auto now = Clock::now();
    if (!next_show_) next_show_ = now + first_wait;
    if (now < *next_show_) return;
    next_show_ = now + later_wait;
    has_shown_ = true;
    in_python([&] { problems_module().attr("progress")(share, text(line)); });
  }

  static inline thread_local Call* current = nullptr;
  Call* outer_;
  std::vector<Problem> remarks_;
  std::exception_ptr raised_;
  std::optional<Clock::time_point> next_show_;
  bool has_shown_ = false;
};

/// Gives what `step(context)` gives. The step must touch no Python object.
template <class Step>
auto released(const Step& step) {
  Call call;
  std::exception_ptr failure;
  const auto outcome_of = [&] {
    if constexpr (std::is_void_v<decltype(step(call.context))>) {
      step(call.context);
      return true;
    } else {
      return step(call.context);
    }
  };
  std::optional<decltype(outcome_of())> outcome;
  {
    const nb::gil_scoped_release free;
    try {
      outcome.emplace(outcome_of());
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  call.finish(failure);
  return std::move(outcome).value();
}

}  // namespace qpn::python
