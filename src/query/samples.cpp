#include <algorithm>
#include <memory>

#include "base/context.hpp"
#include "base/interrupt.hpp"
#include "language/value/convert.hpp"
#include "query/forms.hpp"

namespace qpn {
namespace {

SampleStream stream_of_bits(std::shared_ptr<BitSampler> sampler, std::size_t count, std::size_t bits) {
  return [sampler = std::move(sampler), count, width = (bits + 7) / 8](const auto& take) {
    // A block should still be in the second-level cache when it is written.
    constexpr std::size_t block_bytes = 1U << 18U;
    const std::size_t most = block_bytes / width + 1;
    std::vector<std::uint8_t> rows(std::min(most, count) * width);
    for (std::size_t done = 0; done < count; done += most) {
      check_interrupt();
      const std::size_t own = std::min(most, count - done);
      sampler->draw(own, rows.data());
      take({.count = own, .bits = std::span(rows).first(own * width)});
    }
  };
}

std::vector<std::uint32_t> positions_of(const SampleStream& stream, std::size_t count, std::size_t bits) {
  std::vector<std::uint32_t> positions;
  positions.reserve(count * bits);
  stream([&](const SampleBlock& block) {
    for (std::size_t start = 0; start < block.bits.size(); start += (bits + 7) / 8)
      for (std::size_t bit = 0; bit < bits; ++bit)
        positions.push_back(block.bits[start + bit / 8] >> bit % 8 & 1U);
  });
  return positions;
}

/// Goes on from a first block with an engine of its own, since it may outlive the model.
SampleStream stream_of_positions(const Inquiry& inquiry, std::vector<NameId> names, std::size_t count,
                                 std::vector<std::uint32_t> first) {
  Subject& subject = inquiry.subject;
  const tensor::Settings& settings = subject.engine.settings();
  return [net = subject.net, question = inquiry.question, names = std::move(names), count,
          block = std::move(first), threads = settings.threads, memory = settings.memory,
          seed = subject.random()](const auto& take) mutable {
    Engine engine({.threads = threads, .memory = memory});
    const std::size_t most = block.size() / names.size();
    for (std::size_t done = 0; done < count; done += most) {
      const std::size_t own = std::min(most, count - done);
      if (done > 0) block = engine.sample(net->qbn(), question, names, own, seed++).values;
      take({.count = own, .positions = block});
    }
  };
}

}  // namespace

Result samples(const Form& form) {
  const bool has_names = !form.later.empty();
  if (form.targets.size() != 1)
    throw Error(Code::arity, "`sample` takes the number of samples, as in `sample(100 | conditions)`")
        .hint("for just some names, write `sample(100; names | conditions)`");
  if (has_names && (form.later.size() > 1 || !form.conditions.empty() || form.later[0].items.empty()))
    throw Error(Code::query, "`sample` is written `sample(n; names | conditions)`");
  Subject& subject = form.subject;
  const auto count = subject.evaluator.evaluate(form.targets[0], form.scope,
                                                [](const Value& value) { return as_count(value); });
  Inquiry inquiry(subject, has_names ? form.later[0].conditions : form.conditions, form.scope);
  inquiry.forbid_bare(form.name);
  auto names = has_names ? bare_names(subject, form.later[0].items, form.scope) : subject.classical_outputs();
  require_classical(subject, names, {});
  if (distinct_names(names).size() != names.size()) throw Error(Code::query, "a name is listed twice");

  Result result{.layout = Result::Layout::samples, .assignment_count = count};
  for (const NameId name : names) result.names.push_back(subject.variable(name));
  // Results that ranks exchange are whole.
  const bool streams =
      current_context().streams_samples && subject.engine.settings().team.size == 1 && !names.empty();
  const double numbers =
      static_cast<double>(count) * static_cast<double>(std::max<std::size_t>(names.size(), 1));
  if (!streams && numbers > limits::table)
    throw Error(Code::limit, "these samples would be more than 2^26 numbers")
        .hint("`--format npy` and `--format b8` write any number of samples, as they are drawn");

  const std::uint64_t seed = subject.random();
  if (auto sampler = names.empty()
                         ? nullptr
                         : subject.engine.bit_sampler(subject.qbn(), inquiry.question, names, count, seed)) {
    SampleStream stream = stream_of_bits(std::move(sampler), count, names.size());
    if (streams)
      result.stream = std::make_shared<const SampleStream>(std::move(stream));
    else
      result.assignments = positions_of(stream, count, names.size());
    return result;
  }
  // Each block repeats the contraction, so they are large.
  const std::size_t first = numbers > limits::table ? limits::table / 4 / names.size() + 1 : count;
  auto drawn = subject.engine.sample(subject.qbn(), inquiry.question, names, first, seed);
  if (is_zero(drawn.evidence)) inquiry.impossible();
  if (first == count) {
    result.assignments = std::move(drawn.values);
  } else {
    result.stream = std::make_shared<const SampleStream>(
        stream_of_positions(inquiry, std::move(names), count, std::move(drawn.values)));
  }
  return result;
}

}  // namespace qpn
