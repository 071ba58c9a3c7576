#pragma once

#include "query/forms.hpp"
#include "query/prepared/contraction.hpp"

namespace qpn {

/// The scope, in which it is an error to read an answer found outside `form`: that would pass for a constant.
Scope without_answers(const Scope& scope, std::string_view form);

/// The value of `derivative(expr, p)`. If the form is itself being traced, `outer` is where it is recorded.
Value derivative_value(const Form& form, const Contractions* outer);

}  // namespace qpn
