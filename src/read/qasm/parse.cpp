#include <fmt/format.h>

#include "base/interrupt.hpp"
#include "read/qasm/parser.hpp"
#include "read/qasm/tree.hpp"

namespace qpn::formats::qasm {
namespace {

using Rules = qpn_qasm::QasmParser;

int precedence(const Term& operation) {
  constexpr std::array<std::pair<std::string_view, int>, 19> levels{{{"*", 10},
                                                                     {"/", 10},
                                                                     {"+", 9},
                                                                     {"-", 9},
                                                                     {"**", 12},
                                                                     {"%", 10},
                                                                     {"<<", 8},
                                                                     {">>", 8},
                                                                     {"<", 7},
                                                                     {"<=", 7},
                                                                     {">", 7},
                                                                     {">=", 7},
                                                                     {"==", 6},
                                                                     {"!=", 6},
                                                                     {"&", 5},
                                                                     {"^", 4},
                                                                     {"|", 3},
                                                                     {"&&", 2},
                                                                     {"||", 1}}};
  if (operation.kind == Term::Kind::binary)
    for (const auto& [text, level] : levels)
      if (text == operation.word.text) return level;
  return 11;
}

std::vector<Word> words_of(const std::vector<antlr4::Token*>& tokens) {
  std::vector<Word> words;
  words.reserve(tokens.size());
  for (const auto* const token : tokens) words.push_back(word_of(token));
  return words;
}

/// Turns ANTLR's contexts into statements.
class Converter {
 public:
  explicit Converter(int version) : version_(version) {}

  void append(Rules::StatementContext* rule, Block& out) {
    const auto add = [&](auto form) { out.push_back({std::move(form), span_of(rule)}); };
    if (rule->aGateCall != nullptr)
      gate_call(rule->aGateCall, out);
    else if (auto* const measurement = rule->aMeasurement)
      add(Measurement{operand(measurement->qubits), measurement->bits != nullptr
                                                        ? std::optional(operand(measurement->bits))
                                                        : std::nullopt});
    else if (rule->aDirective != nullptr)
      directive(rule->aDirective);
    else if (rule->aDeclaration != nullptr)
      declaration(rule->aDeclaration, out);
    else if (auto* const gate = rule->aDefinition)
      add(Definition{word_of(gate->name), words_of(gate->parameters), words_of(gate->qubits),
                     block(gate->body)});
    else if (auto* const instruction = rule->anInstruction)
      add(Instruction{word_of(instruction->start).text == "reset", operands(instruction->operands)});
    else if (auto* const branch = rule->aBranch)
      add(Branch{expression(branch->condition), body(branch->whenTrue), body(branch->whenFalse)});
    else if (rule->aSwitch != nullptr)
      add(switch_statement(rule->aSwitch));
    else if (auto* const loop = rule->aLoop)
      add(Loop{word_of(loop->name), loop->set != nullptr ? members(loop->set) : selection(loop->values),
               body(loop->body)});
    else
      add(block(rule->aBlock));
  }

 private:
  static void directive(Rules::DirectiveContext* rule) {
    const auto [text, span] = word_of(rule->argument);
    if (rule->argument->getType() == Rules::NUMBER) {
      if (const auto major = text.substr(0, text.find('.')); major != "2" && major != "3")
        throw unsupported(span, "versions of OpenQASM other than 2 and 3");
    } else if (!text.ends_with("qelib1.inc\"") && !text.ends_with("stdgates.inc\"")) {
      throw Error(Code::import, span,
                  fmt::format("cannot include {}: only qelib1.inc and stdgates.inc are supported", text))
          .hint("copy its gate definitions into this file");
    }
  }

  void declaration(Rules::DeclarationContext* rule, Block& out) {
    const auto name = word_of(rule->name);
    if (!rule->parts.empty())
      out.push_back({Alias{name, operands(rule->parts)}, span_of(rule)});
    else if (rule->kind == nullptr)
      out.push_back({Declaration{word_of(rule->start), name, expression(rule->size)}, span_of(rule)});
    else
      out.push_back(
          {Declaration{word_of(rule->kind->start), name, expression(rule->kind->size)}, span_of(rule)});
    if (rule->value != nullptr) out.push_back(assignment({name, {}, name.span}, rule->value, span_of(rule)));
  }

  Statement assignment(Operand target, Rules::SourceContext* source, Span span) {
    if (source->measured != nullptr) return {Measurement{operand(source->measured), std::move(target)}, span};
    return {Assignment{std::move(target), expression(source->value)}, span};
  }

  void gate_call(Rules::GateCallContext* rule, Block& out) {
    const auto name = word_of(rule->name);
    if (rule->value != nullptr) {
      if (!rule->modifiers.empty())
        throw Error(Code::import, span_of(rule->modifiers[0]), "a modifier needs a gate after it");
      out.push_back(assignment({name, selection(rule->part), name.span}, rule->value, span_of(rule)));
      return;
    }
    GateCall call{{}, name, expressions(rule->arguments), operands(rule->operands)};
    for (auto* const modifier : rule->modifiers)
      call.modifiers.push_back({word_of(modifier->start), expression(modifier->amount)});
    out.push_back({std::move(call), span_of(rule)});
  }

  Switch switch_statement(Rules::SwitchStatementContext* rule) {
    Switch result{expression(rule->subject), {}};
    for (auto* const each : rule->cases)
      result.cases.push_back({expressions(each->values), block(each->body)});
    return result;
  }

  Block block(Rules::BlockContext* rule) {
    Block statements;
    for (auto* const each : rule->statements) append(each, statements);
    return statements;
  }

  Block body(Rules::StatementContext* rule) {
    if (rule != nullptr && rule->aBlock != nullptr) return block(rule->aBlock);
    Block statements;
    if (rule != nullptr) append(rule, statements);
    return statements;
  }

  Operand operand(Rules::OperandContext* rule) {
    return {word_of(rule->name), selection(rule->part), span_of(rule)};
  }

  std::vector<Operand> operands(const std::vector<Rules::OperandContext*>& rules) {
    std::vector<Operand> all;
    all.reserve(rules.size());
    for (auto* const rule : rules) all.push_back(operand(rule));
    return all;
  }

  Selection members(Rules::MembersContext* rule) { return {expressions(rule->values), true}; }

  Selection selection(Rules::SelectionContext* rule) {
    if (rule == nullptr) return {};
    return rule->set != nullptr ? members(rule->set) : Selection{expressions(rule->bounds), false};
  }

  std::vector<Expression> expressions(const std::vector<Rules::ExpressionContext*>& rules) {
    std::vector<Expression> all;
    all.reserve(rules.size());
    for (auto* const rule : rules) all.push_back(expression(rule));
    return all;
  }

  Expression expression(Rules::ExpressionContext* rule) {
    if (rule == nullptr) return {};
    Expression result{{}, span_of(rule)};
    postfix(rule, result.terms);
    return result;
  }

  /// Orders the operators by their precedence, as a shunting yard does.
  void postfix(Rules::ExpressionContext* rule, std::vector<Term>& out) {
    std::vector<Term> waiting;
    for (std::size_t i = 0; i < rule->terms.size(); ++i) {
      if (i > 0) {
        Term operation{Term::Kind::binary, word_of(rule->operators[i - 1])};
        if (version_ == 2 && operation.word.text == "^") operation.word.text = "**";
        // A power binds tightest, and to the right.
        for (; operation.word.text != "**" && !waiting.empty() &&
               precedence(waiting.back()) >= precedence(operation);
             waiting.pop_back())
          out.push_back(waiting.back());
        waiting.push_back(operation);
      }
      for (auto* const sign : rule->terms[i]->signs) waiting.push_back({Term::Kind::unary, word_of(sign)});
      term(rule->terms[i], out);
    }
    out.insert(out.end(), waiting.rbegin(), waiting.rend());
  }

  void term(Rules::TermContext* rule, std::vector<Term>& out) {
    using enum Term::Kind;
    for (auto* const inner :
         {rule->argument, rule->index, rule->cast != nullptr ? rule->cast->size : nullptr})
      if (inner != nullptr) postfix(inner, out);
    if (rule->literal != nullptr)
      out.push_back({literal, word_of(rule->literal)});
    else if (rule->cast != nullptr)
      out.push_back({rule->cast->size != nullptr ? sized_cast : cast, word_of(rule->cast->start)});
    else if (rule->name != nullptr)
      out.push_back({rule->argument != nullptr ? function
                     : rule->index != nullptr  ? element
                                               : name,
                     word_of(rule->name)});
  }

  int version_;
};

}  // namespace

void parse(const SourceFile& file, const std::function<void(Statement&)>& take) {
  Tokens tokens;
  Parser parser(file, tokens);
  Converter converter(tokens.version());
  Block statements;
  while (auto* const rule = parser.next()) {
    check_interrupt();
    statements.clear();
    converter.append(rule, statements);
    for (auto& statement : statements) take(statement);
  }
}

}  // namespace qpn::formats::qasm
