#pragma once

#include "query/forms.hpp"
#include "query/prepared/contraction.hpp"

namespace qpn {

/// The value of `derivative(expr, p)`. If the form is itself being traced, `outer` is where it is recorded.
Value derivative_value(const Form& form, const Contractions* outer);

}  // namespace qpn
