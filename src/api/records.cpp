// Asking a net about each of many records, and fitting it to them.

#include "qpn/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/access.hpp"
#include "base/context.hpp"
#include "base/text.hpp"
#include "query/fit/fit.hpp"
#include "query/records/blocks.hpp"
#include "read/records/cells.hpp"

namespace qpn {
namespace {

void check_columns(std::span<const Records::Column> columns) {
  for (const auto& column : columns) {
    if (column.size() != columns[0].size())
      throw Error(Code::import, "records need columns that are all of one length");
    if (!column.codes || column.codes->empty()) continue;
    if (const auto code = std::ranges::max(*column.codes); std::cmp_greater_equal(code, column.texts.size()))
      throw Error(Code::import, fmt::format("the column `{}` has the code {}, but only {}", column.heading,
                                            code, counted(column.texts.size(), "text")));
  }
}

RecordBlocks blocks_in_memory(const Records& records, BlockCells cells) {
  check_columns(records.columns);
  std::vector<std::string> header;
  header.reserve(records.columns.size());
  for (const auto& column : records.columns) header.emplace_back(trimmed(column.heading));
  return [&records, header, cells, first = std::size_t{0}]() mutable {
    const auto& columns = records.columns;
    RecordTable block(records.path.empty() ? "<records>" : records.path, header);
    block.first_number = first;
    const auto count = std::min(columns[0].size() - first, rows_per_block(columns.size(), cells));
    block.add_blank_rows(count);
    for (std::size_t place = 0; place < columns.size(); ++place) {
      const auto& column = columns[place];
      if (column.codes)
        block.fill_column(place, column.texts, std::span(*column.codes).subspan(first, count));
      else
        block.fill_column(place, std::span(column.texts).subspan(first, count));
    }
    first += count;
    return block;
  };
}

RecordBlocks blocks_of(const Records& records, Session& session, BlockCells cells) {
  if (!records.columns.empty()) return blocks_in_memory(records, cells);
  if (std::ranges::count(session.inputs, records.path) == 0) session.inputs.push_back(records.path);
  return blocks_of_file(records.path, session.sources, cells, session.engine.settings().threads);
}

}  // namespace

void Net::score(const Records& records, const std::vector<std::string>& queries,
                const std::function<void(Answer)>& on_answer, const Context& context) const {
  session_->work(context, [&] {
    std::vector<const syntax::Expr*> parsed;
    parsed.reserve(queries.size());
    for (const auto& query : queries)
      attempt(session_->diagnostics, {}, [&] { parsed.push_back(&session_->expression(query)); });
    std::vector<Result> results;
    Session::stage("each record", [&] {
      results = session_->runner.score(instance_, parsed, session_->file().scope(),
                                       blocks_of(records, *session_, BlockCells::to_score));
    });
    session_->tell();
    for (auto& result : results) on_callers_stack([&] { on_answer(Answer(std::move(result))); });
  });
}

Answer Net::score(const Records& records, const std::string& query, const Context& context) const {
  Answer found;
  score(
      records, {query}, [&](Answer answer) { found = std::move(answer); }, context);
  return found;
}

Fit Net::fit(const Records& records, const FitOptions& options, const Context& context) const {
  Fit found{{}, *this};
  session_->work(context, [&] {
    if (!(options.prior >= 0) || std::isinf(options.prior))
      throw Error(Code::value, "a prior is a count that is not negative");
    if (options.restarts == 0 || !(options.seconds.value_or(1) > 0))
      throw Error(Code::value, "a fit needs a positive number of starts, and of seconds");
    Program& program = session_->program;
    const Evidence evidence =
        evidence_for(*instance_, blocks_of(records, *session_, BlockCells::to_store), session_->diagnostics);
    const auto remake = remaker_of(instance_, program);
    auto outcome = fit_tables(
        remake, evidence, {options.prior, options.restarts, options.seconds, session_->runner.search_seed()},
        program, session_->engine);
    const Finishing finishing(outcome.optimum.ending);
    const Program::Substitution substitution(program, &*outcome.tables);
    // Without a declaration, nothing can make it again from the tables that were written.
    const auto learned = remake(*outcome.tables);
    found.net = Access::net(session_, std::make_shared<const Instance>(learned->component, learned->table));
    Result result = result_of(outcome.optimum);
    result.query = records.path;
    result.net_title = title();
    found.answer = Answer(std::move(result));
  });
  return found;
}

}  // namespace qpn
