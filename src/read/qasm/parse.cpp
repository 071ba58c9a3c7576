#include <fmt/format.h>

#include "base/interrupt.hpp"
#include "read/qasm/parser.hpp"
#include "read/qasm/tree.hpp"

namespace qpn::formats::qasm {
namespace {

using Rules = qpn_qasm::QasmParser;

int precedence(const Term& operation) {
  constexpr std::array<std::pair<std::string_view, int>, 21> levels{
      {{"*", 10}, {"/", 10}, {"+", 9},  {"-", 9}, {"**", 12}, {"%", 10}, {"<<", 8},
       {">>", 8}, {"<", 7},  {"<=", 7}, {">", 7}, {">=", 7},  {"in", 7}, {"==", 6},
       {"!=", 6}, {"&", 5},  {"^", 4},  {"|", 3}, {"&&", 2},  {"||", 1}, {"++", 0}}};
  if (operation.kind == Term::Kind::binary)
    for (const auto& [text, level] : levels)
      if (text == operation.word.text) return level;
  return 11;
}

std::vector<Word> words_of(const Rules::NamesContext* rule) {
  std::vector<Word> words;
  if (rule != nullptr)
    for (const auto* const token : rule->items) words.push_back(word_of(token));
  return words;
}

/// Turns ANTLR's contexts into statements.
class Converter {
 public:
  explicit Converter(int version) : version_(version) {}

  void append(Rules::StatementContext* rule, Block& out) {
    const auto add = [&](auto form) { out.push_back({std::move(form), span_of(rule)}); };
    if (auto* const call = rule->aGateCall)
      call->value != nullptr ? add(assignment(call)) : add(gate_call(call));
    else if (auto* const measurement = rule->aMeasurement)
      add(Measurement{operand(measurement->qubits), measurement->bits != nullptr
                                                        ? std::optional(operand(measurement->bits))
                                                        : std::nullopt});
    else if (auto* const line = rule->aDirective)
      line->argument->getType() == Rules::PRAGMA ? add(Pragma{word_of(line->argument)}) : directive(line);
    else if (auto* const declared = rule->aDeclaration)
      declared->parts.empty() ? add(declaration(declared->qualifier, declared->declared, declared->value))
                              : add(Alias{word_of(declared->name), operands(declared->parts)});
    else if (auto* const gate = rule->aDefinition)
      add(Definition{word_of(gate->name), words_of(gate->heading->parameters),
                     words_of(gate->heading->qubits), block(gate->body), gate->body == nullptr});
    else if (rule->aSubroutine != nullptr)
      add(subroutine(rule->aSubroutine));
    else if (auto* const instruction = rule->anInstruction)
      add(Instruction{word_of(instruction->start), expression(instruction->time),
                      operands(instruction->operands)});
    else if (auto* const branch = rule->aBranch)
      add(Branch{expression(branch->condition), body(branch->whenTrue), body(branch->whenFalse)});
    else if (rule->aSwitch != nullptr)
      add(switch_statement(rule->aSwitch));
    else if (rule->aLoop != nullptr)
      add(loop(rule->aLoop));
    else if (auto* const repeat = rule->aWhile)
      add(While{expression(repeat->condition), body(repeat->body)});
    else if (auto* const jump = rule->aJump)
      add(Jump{word_of(jump->start), source(jump->value)});
    else if (rule->aBlock != nullptr)
      add(block(rule->aBlock));
  }

 private:
  static void directive(Rules::DirectiveContext* rule) {
    const auto [text, span] = word_of(rule->argument);
    if (rule->argument->getType() == Rules::NUMBER) {
      if (const auto major = text.substr(0, text.find('.')); major != "2" && major != "3")
        throw unsupported(span, "versions of OpenQASM other than 2 and 3");
    } else if (const auto path = text.substr(1, text.size() - 2);
               !path.ends_with("qelib1.inc") && !path.ends_with("stdgates.inc")) {
      throw Error(Code::import, span,
                  fmt::format("cannot include {}: only qelib1.inc and stdgates.inc are supported", text))
          .hint("copy its gate definitions into this file");
    }
  }

  TypeName type(Rules::TypeContext* rule) {
    if (rule == nullptr) return {};
    if (rule->element == nullptr) return {word_of(rule->start), expression(rule->size)};
    auto result = type(rule->element);
    if (result.is_array)
      throw unsupported(span_of(rule), "arrays of arrays").hint("give one array several sizes");
    result.is_array = true;
    result.shape = expressions(rule->sizes);
    return result;
  }

  Declaration declaration(const antlr4::Token* qualifier, Rules::VariableContext* rule,
                          Rules::SourceContext* value) {
    Declaration result{qualifier != nullptr ? word_of(qualifier).text : "", type(rule->kind),
                       word_of(rule->name), source(value)};
    if (rule->size == nullptr) return result;
    const auto keyword = result.type.keyword.text;
    if (result.type.size.given() ||
        (keyword != "qreg" && keyword != "creg" && keyword != "qubit" && keyword != "bit"))
      throw Error(Code::import, span_of(rule->size), "a size belongs after the type")
          .hint("as in `uint[8] n;` or `array[float, 3] a;`");
    result.type.size = expression(rule->size);
    return result;
  }

  Subroutine subroutine(Rules::SubroutineContext* rule) {
    Subroutine result{word_of(rule->name), {}, type(rule->result), block(rule->body), rule->body == nullptr};
    for (auto* const each : rule->parameters)
      result.parameters.push_back(declaration(each->qualifier != nullptr ? each->qualifier->start : nullptr,
                                              each->declared, nullptr));
    return result;
  }

  Source source(Rules::SourceContext* rule) {
    if (rule == nullptr) return {};
    if (rule->measured != nullptr) return {{{}, span_of(rule)}, operand(rule->measured)};
    return {expression(rule->value), {}};
  }

  Assignment assignment(Rules::GateCallContext* rule) {
    if (!rule->modifiers.empty())
      throw Error(Code::import, span_of(rule->modifiers[0]), "a modifier needs a gate after it");
    if (rule->arguments != nullptr)
      throw Error(Code::import, span_of(rule->arguments), "only a variable can be assigned to");
    const auto name = word_of(rule->name);
    auto operation = word_of(rule->operation);
    operation.text.remove_suffix(1);
    return {{name, selections(rule->parts), name.span}, operation, source(rule->value)};
  }

  /// Brackets after a gate's name give its duration, which changes no state.
  GateCall gate_call(Rules::GateCallContext* rule) {
    GateCall call{{}, word_of(rule->name), expressions(rule->arguments), operands(rule->operands)};
    for (auto* const modifier : rule->modifiers)
      call.modifiers.push_back({word_of(modifier->start), expression(modifier->amount)});
    return call;
  }

  Switch switch_statement(Rules::SwitchStatementContext* rule) {
    Switch result{expression(rule->subject), {}};
    for (auto* const each : rule->cases)
      result.cases.push_back({expressions(each->values), block(each->body)});
    return result;
  }

  Loop loop(Rules::LoopContext* rule) {
    Loop result{type(rule->kind), word_of(rule->name), {}, body(rule->body)};
    auto& values = result.values;
    if (rule->range != nullptr) {
      values = selection(rule->range);
      if (!values.is_range) values = {values.first, {}, values.first, true};
    } else if (rule->set != nullptr) {
      values.first.span = span_of(rule->set);
      values.first.terms.push_back({Term::Kind::list, {"{", values.first.span}, expressions(rule->set)});
    } else {
      values.first.span = span_of(rule->list);
      values.first.terms.push_back(
          {Term::Kind::name, word_of(rule->list->name), {}, selections(rule->list->parts)});
    }
    return result;
  }

  Block block(Rules::BlockContext* rule) {
    Block statements;
    if (rule != nullptr)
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
    return {word_of(rule->name), selections(rule->parts), span_of(rule)};
  }

  std::vector<Operand> operands(const std::vector<Rules::OperandContext*>& rules) {
    std::vector<Operand> all;
    all.reserve(rules.size());
    for (auto* const rule : rules) all.push_back(operand(rule));
    return all;
  }

  Selection selection(Rules::SelectionContext* rule) {
    Selection result{expression(rule->first)};
    if (auto* const rest = rule->rest) {
      result.is_range = true;
      if (rest->colon != nullptr) result.step = expression(rest->second);
      result.last = expression(rest->colon != nullptr ? rest->third : rest->second);
    }
    return result;
  }

  std::vector<Selection> selections(const std::vector<Rules::BracketsContext*>& rules) {
    std::vector<Selection> all;
    for (auto* const rule : rules)
      for (auto* const item : rule->items)
        all.emplace_back(selection(item)).opens_brackets = item == rule->items[0];
    return all;
  }

  std::vector<Expression> expressions(Rules::ExpressionsContext* rule) {
    std::vector<Expression> all;
    if (rule == nullptr) return all;
    all.reserve(rule->items.size());
    for (auto* const item : rule->items) all.push_back(expression(item));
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
        if (operation.word.text == "&&" || operation.word.text == "||")
          out.push_back({Term::Kind::shortcut, operation.word});
        waiting.push_back(std::move(operation));
      }
      for (auto* const sign : rule->terms[i]->signs) waiting.push_back({Term::Kind::unary, word_of(sign)});
      term(rule->terms[i], out);
    }
    out.insert(out.end(), waiting.rbegin(), waiting.rend());
  }

  void term(Rules::TermContext* rule, std::vector<Term>& out) {
    using enum Term::Kind;
    if (rule->inner != nullptr) postfix(rule->inner, out);
    if (rule->literal != nullptr) {
      out.push_back({literal, word_of(rule->literal)});
    } else if (rule->cast != nullptr) {
      if (rule->cast->element != nullptr) throw unsupported(span_of(rule->cast), "casts to arrays");
      out.push_back({cast, word_of(rule->cast->start)});
      if (rule->cast->size != nullptr) out.back().arguments.push_back(expression(rule->cast->size));
    } else if (rule->list != nullptr) {
      out.push_back({list, word_of(rule->list), expressions(rule->arguments)});
    } else if (rule->timed != nullptr) {
      out.push_back({timing, word_of(rule->name)});
    } else if (rule->call != nullptr) {
      out.push_back({call, word_of(rule->name), expressions(rule->arguments)});
    } else if (rule->name != nullptr) {
      out.push_back({name, word_of(rule->name), {}, selections(rule->parts)});
      return;
    }
    if (!rule->parts.empty())
      out.push_back({Term::Kind::selection, {"this", span_of(rule)}, {}, selections(rule->parts)});
  }

  int version_;
};

}  // namespace

void parse(const SourceFile& file, const std::function<void(Statement&, int version)>& take) {
  Tokens tokens;
  Parser parser(file, tokens);
  Converter converter(tokens.version());
  Block statements;
  while (auto* const rule = parser.next()) {
    check_interrupt();
    statements.clear();
    converter.append(rule, statements);
    for (auto& statement : statements) take(statement, tokens.version());
  }
}

}  // namespace qpn::formats::qasm
