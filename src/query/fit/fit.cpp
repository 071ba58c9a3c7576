#include "query/fit/fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <numeric>

#include "base/context.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "language/value/record.hpp"
#include "query/records/evidence.hpp"

namespace qpn {
namespace {

Error no_records(const RecordTable& records) {
  return {Code::import, fmt::format("`{}` has no record to fit to", records.origin())};
}

/// A heading that was meant for a name, and is misspelt, would leave that name unobserved.
void note_unused(const RecordTable& records, const Observations& observations,
                 std::span<const std::size_t> used, Diagnostics& diagnostics) {
  if (const auto headings = other_headings(records, observations, used); !headings.empty())
    diagnostics.note(Code::import, {},
                     fmt::format("the fit leaves out the columns of `{}` that are no names of the net: `{}`",
                                 records.origin(), fmt::join(headings, "`, `")));
}

/// The rows that have the same texts in these columns, in order of their first.
std::vector<std::vector<std::size_t>> rows_by(const RecordTable& records,
                                              std::span<const std::size_t> columns) {
  std::map<std::vector<std::uint32_t>, std::size_t> positions;
  std::vector<std::vector<std::size_t>> groups;
  std::vector<std::uint32_t> codes(columns.size());
  for (std::size_t row = 0; row < records.size(); ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) codes[i] = records.code(row, columns[i]);
    const auto [position, is_new] = positions.try_emplace(codes, groups.size());
    (is_new ? groups.emplace_back() : groups[position->second]).push_back(row);
  }
  return groups;
}

}  // namespace

Evidence evidence_for(const Instance& net, const std::function<RecordTable()>& next,
                      Diagnostics& diagnostics) {
  std::optional<Evidence> evidence;
  // Each block is freed after the next is made, or else its pages would go back to the system each time.
  RecordTable block("", {});
  Observations observations;
  for (std::size_t first = 0;;) {
    check_interrupt();
    block = next();
    if (block.size() == 0 && (!evidence || evidence->records.size() == 0)) throw no_records(block);
    if (block.size() == 0) return std::move(*evidence);
    observations = observations_of(block, net.sequent().names, net.component->inputs);
    const auto counts = counts_of(block, observations);
    if (!evidence) {
      evidence.emplace(net, block, observations);
      note_unused(block, observations, {}, diagnostics);
    }
    for (std::size_t row = 0; row < block.size(); ++row)
      evidence->records.add(observations.row(row), counts[row], first++);
  }
}

SearchOutcome fit_tables(const std::function<InstancePtr(Cpts&)>& make_net, const Evidence& evidence,
                         const EmOptions& options, Program& program, Engine& engine) {
  Cpts cpts = cpts_of(program, make_net);
  const auto current_net = [&] {
    const Program::Substitution substitution(program, &cpts);
    return make_net(cpts);
  };
  const Learned learned = learn_tables(cpts, current_net, engine, evidence, options);
  Optimum optimum{"fit", learned.log_likelihood, {}, {}, 1, 1, learned.ending};
  if (const auto& explain = engine.settings().explain)
    explain(fmt::format("fit: {}, by {} of EM through {}", counted(cpts.entries.size(), "table"),
                        counted(learned.passes, "step"),
                        counted(evidence.records.size(), "different record")));
  // Amplitudes can cancel, and then a pass may not have all the digits. This also names a record that stays
  // impossible.
  const Finishing finishing(learned.ending);
  const auto net = current_net();
  if (std::isinf(optimum.value) || !is_precise_likelihood(optimum.value, net->qbn(), evidence) ||
      std::ranges::any_of(net->qbn().names, [](const auto& each) { return each.sort.is_quantum(); }))
    optimum.value = exact_log_likelihood(net->qbn(), engine, evidence);
  for (const auto& [written, replacement] : cpts.entries)
    optimum.unknowns.push_back({written->title(), Value(box_instance(written->sequent(), *replacement))});
  return {std::move(optimum), {}, std::move(cpts)};
}

Fitter::Fitter(const syntax::Search& search, const Scope& scope, SearchHost host)
    : search_(search), scope_(scope), host_(std::move(host)) {
  const auto records = Evaluator().evaluate(search.objective, scope, records_of);
  Unknowns unknowns(search.unknowns, scope, host_.program, host_.engine);
  Evaluator::located(search.objective.span,
                     [&] { group(*records, unknowns.bind(unknowns.values(unknowns.reference(), true))); });
  options_of(search, scope);
  const bool has_only_tables =
      search.unknowns.size() == 1 && search.unknowns[0].kind == syntax::Unknown::Kind::tables;
  if (has_only_tables && search.constraints.empty() && arguments_.size() == 1) return;
  searcher_.emplace(search, scope, host_,
                    Measure{arguments_, [this](Subject& subject, const Scope&, std::size_t term) {
                              return evidence_[term].records.size() == 0
                                         ? Value(0.0)
                                         : log_likelihood(subject, evidence_[term]);
                            }});
}

void Fitter::group(const RecordTable& records, const Scope& at_start) {
  std::vector<std::size_t> columns;
  std::vector<std::string> words;
  std::vector<std::vector<double>> numbers;
  std::vector<std::vector<std::size_t>> groups;
  std::vector<InstancePtr> nets;
  // A word is a column only if it means nothing else, which shows when it is evaluated.
  while (nets.empty()) {
    groups = rows_by(records, columns);
    arguments_.assign(groups.size(), {});
    try {
      for (std::size_t group = 0; group < groups.size(); ++group) {
        for (std::size_t i = 0; i < columns.size(); ++i)
          arguments_[group].push_back({words[i], numbers[i][groups[group][0]]});
        nets.push_back(host_.program.instantiate(search_.net, with_settings(at_start, arguments_[group])));
      }
    } catch (const Error& error) {
      if (error.diagnostic.code != Code::unbound || !error.diagnostic.span.known()) throw;
      std::string word(host_.program.sources.text(error.diagnostic.span));
      std::erase(word, '`');
      const auto column = records.find(word);
      if (!column || std::ranges::find(words, word) != words.end()) throw;
      columns.push_back(*column);
      words.push_back(std::move(word));
      numbers.push_back(records.numbers(*column));
      nets.clear();
    }
  }
  const Instance& first = *nets[0];
  const auto observations = observations_of(records, first.sequent().names, first.component->inputs);
  const auto counts = counts_of(records, observations);
  if (std::reduce(counts.begin(), counts.end()) == 0) throw no_records(records);
  note_unused(records, observations, columns, *host_.program.diagnostics);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto is_same = [](const Variable& a, const Variable& b) {
      return a.name == b.name && a.sort == b.sort;
    };
    if (!std::ranges::equal(nets[group]->sequent().names, first.sequent().names, is_same))
      throw Error(Code::query, search_.net.span,
                  fmt::format("a column may not change the net's names, and `{}` has others than `{}`",
                              nets[group]->title(), first.title()));
    auto& evidence = evidence_.emplace_back(*nets[group], records, observations);
    for (const std::size_t row : groups[group]) evidence.records.add(observations.row(row), counts[row], row);
  }
}

SearchOutcome Fitter::run() {
  const auto by_em = [&] {
    const auto options = options_of(search_, scope_);
    const Scope scope = with_settings(scope_, arguments_[0]);
    auto outcome =
        fit_tables([&](Cpts&) { return host_.program.instantiate(search_.net, scope); }, evidence_[0],
                   {options.amount("prior").value_or(0), options.count("restarts").value_or(1),
                    options.amount("seconds"), host_.seed},
                   host_.program, host_.engine);
    outcome.scope = scope_;
    return outcome;
  };
  auto outcome = searcher_ ? searcher_->run() : by_em();
  outcome.first_term = arguments_[0];
  return outcome;
}

}  // namespace qpn
