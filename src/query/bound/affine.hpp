#pragma once

#include "query/bound/environment.hpp"
#include "query/subject.hpp"

namespace qpn::bound {

/// The objective and the constraints as functions of the unknown's coordinates. `subject` is the net with the
/// stand-in. Throws a `query` error at an expression that is not affine.
Problem affine_problem(const syntax::Search& search, const Scope& scope, const NetType& type,
                       Environment& environment, Subject& subject);

}  // namespace qpn::bound
