#include "engine/prepared/part.hpp"

#include <algorithm>

namespace qpn::engine {
namespace {

template <class T>
void contract_stage(tensor::Tape<T>& tape, const PartPlan::Stage& stage, const Pools& pools,
                    std::size_t parts) {
  for (std::size_t part = 0; part < parts; ++part) {
    auto* next = reinterpret_cast<double*>(tape.variables(part).data());
    const double* const pool = pools[part].data();
    for (const Source source : stage.sources)
      *next++ = source < negated ? pool[source] : -pool[source - negated];
  }
  tape.contract(parts);
}

template <class T>
void add_stage_gradient(const tensor::Tape<T>& tape, const PartPlan::Stage& stage, Pools& gradients,
                        std::size_t parts) {
  for (std::size_t part = 0; part < parts; ++part) {
    const auto* const cotangents = reinterpret_cast<const double*>(tape.gradient(part).data());
    double* const pool = gradients[part].data();
    const tensor::Variables& variables = stage.tape.variables;
    constexpr std::size_t doubles = tensor::is_complex<T> ? 2 : 1;
    for (std::size_t variable = 0; variable < variables.wanted.size(); ++variable) {
      if (!variables.wanted[variable]) continue;
      for (std::size_t at = doubles * variables.starts[variable];
           at < doubles * variables.starts[variable + 1]; ++at) {
        // The gradient of an imaginary part is minus that of the cotangent.
        const bool flipped = (stage.sources[at] >= negated) != (std::is_same_v<T, Complex> && at % 2 == 1);
        pool[stage.sources[at] % negated] += flipped ? -cotangents[at] : cotangents[at];
      }
    }
  }
}

}  // namespace

PartRun::PartRun(const PartPlan& plan, tensor::Workers& workers) : plan_(plan), workers_(workers) {
  if (plan.complex) complex_.emplace(plan.complex->tape, workers);
  if (plan.real) real_.emplace(plan.real->tape, workers);
  if (plan.basis) scratch_.resize(2 * plan.basis->size());
}

StateReader::Arguments PartRun::reading(std::size_t parts) {
  return {{complex_->result(0).data(), complex_->result(parts - 1).data()},
          parts,
          workspace_,
          plan_.complex->tape.schedule.program.model,
          workers_};
}

void PartRun::evaluate(Pools& pools, std::size_t parts) {
  if (!complex_ && !real_) return;
  exponent_ = plan_.exponent;
  if (complex_) {
    contract_stage(*complex_, *plan_.complex, pools, parts);
    exponent_ += (plan_.reader ? 2 : 1) * complex_->exponent();
  }
  if (plan_.reader)
    plan_.reader->read(reading(parts), {&pools[0][plan_.summary], &pools[parts - 1][plan_.summary]});
  if (real_) {
    contract_stage(*real_, *plan_.real, pools, parts);
    exponent_ += real_->exponent();
  }
  for (std::size_t part = 0; part < parts; ++part) {
    const double* const result =
        real_ ? real_->result(part).data() : reinterpret_cast<const double*>(complex_->result(part).data());
    values_[part] = result;
    if (real_ ? !plan_.basis : plan_.matrices) continue;
    std::vector<double>& converted = converted_[part];
    converted.resize(plan_.value_count);
    if (plan_.basis) {
      for (std::size_t at = 0; at < converted.size(); at += 2 * plan_.basis->size())
        plan_.basis->to_choi(result + at / 2, &converted[at]);
    } else {
      for (std::size_t at = 0; at < converted.size(); ++at) converted[at] = result[2 * at];
    }
    values_[part] = converted.data();
  }
}

void PartRun::pull_back(Pools& gradients, std::size_t parts) {
  if (real_) {
    real_->pull_back([&](std::array<double*, 2> seeds) {
      for (std::size_t part = 0; part < parts; ++part) {
        if (!plan_.basis) std::ranges::copy(weights[part], seeds[part]);
        for (std::size_t at = 0; plan_.basis && at < plan_.value_count; at += 2 * plan_.basis->size())
          plan_.basis->pull_back_to_real(&weights[part][at], scratch_.data(), seeds[part] + at / 2);
      }
    });
    for (std::size_t part = 0; part < parts; ++part)
      std::fill_n(&gradients[part][plan_.summary], plan_.summary_size, 0);
    add_stage_gradient(*real_, *plan_.real, gradients, parts);
  }
  if (!complex_ || plan_.complex->sources.empty()) return;
  complex_->pull_back([&](std::array<Complex*, 2> seeds) {
    if (plan_.reader)
      return plan_.reader->pull_back(
          reading(parts), {&gradients[0][plan_.summary], &gradients[parts - 1][plan_.summary]}, seeds);
    for (std::size_t part = 0; part < parts; ++part) {
      const std::vector<double>& own = weights[part];
      for (std::size_t at = 0; at < plan_.complex->tape.size(); ++at)
        seeds[part][at] = plan_.matrices ? Complex(own[2 * at], -own[2 * at + 1]) : own[at];
    }
  });
  add_stage_gradient(*complex_, *plan_.complex, gradients, parts);
}

}  // namespace qpn::engine
