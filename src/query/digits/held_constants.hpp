#pragma once

#include <unordered_map>

#include "base/context.hpp"
#include "language/elaborate/program.hpp"
#include "language/trace/recording.hpp"

namespace qpn {

/// Within an `Isolation`, puts every constant that this thread evaluates on a tape, so that a replay in 256
/// bits has what the program wrote and not its rounding. Constants and nets are made again for it.
class HeldConstants {
 public:
  HeldConstants(Program& program, const tracing::Recording& recording);

  /// What `make` gives under one of these, or else an empty value. It may take too long, or fail where a
  /// tape's plain doubles have lost the digits that the evaluator keeps.
  template <class Made, class Make>
  static Made attempt(const Make& make) {
    const ScopedValue own_allowance(work_meter, {});
    try {
      return make();
    } catch (const TooMuchWork&) {
      return {};
    } catch (const AlreadyReported&) {
      return {};
    } catch (const Error&) {
      return {};
    }
  }

  const Evaluator::Constants hold;

 private:
  struct TooMuchWork : std::exception {};

  Value held(const Value& constant);

  const tracing::Recording& recording_;
  /// Equal numbers are held once, so that the boxes which take them are made once.
  std::unordered_map<Value, Value, Hash> numbers_;
  const Program::Replacement afresh_;
  const ScopedValue<const Evaluator::Constants*> everywhere_;
};

}  // namespace qpn
