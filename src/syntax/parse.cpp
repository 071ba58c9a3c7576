#include "syntax/parse.hpp"

#include <algorithm>
#include <optional>

#include "base/interrupt.hpp"
#include "base/limits.hpp"
#include "syntax/builder.hpp"
#include "syntax/recovery.hpp"

namespace qpn::syntax {
namespace {

/// Follows the grammar's rules for blocks, and hands each fragment to the generated parser.
class ModuleParser {
 public:
  ModuleParser(const SourceFile& file, Diagnostics& diagnostics)
      : tokens_(file), parser_(tokens_), diagnostics_(diagnostics) {}

  Module parse() {
    Module module;
    while (next() != end_of_text) {
      auto doc = doc_comment();
      if (auto declaration = whole_declaration()) {
        declaration->doc = std::move(doc);
        module.declarations.push_back(*std::move(declaration));
      }
    }
    module.comments = std::move(tokens_.comments);
    return module;
  }

  /// Whether the first mistake was that the text ended.
  [[nodiscard]] bool stopped_short() const { return stopped_short_; }

 private:
  enum class Outcome : std::uint8_t { parsed, skipped, skipped_into_block };

  std::size_t next() { return tokens_.LA(1); }
  Span next_span() { return tokens_.span(tokens_.LT(1)); }
  Span since(Span first) { return first.through(tokens_.span(tokens_.LT(-1))); }
  bool accept(std::size_t type) {
    if (next() != type) return false;
    tokens_.consume();
    return true;
  }

  void report(const Error& error, std::size_t position) {
    const auto type = tokens_.type(position);
    if (mistakes_++ == 0) stopped_short_ = type == end_of_text || type == G::OPEN_COMMENT;
    diagnostics_.report(error);
  }

  /// Runs `read` on the next fragment. If that fails, reports why and moves past the fragment.
  template <class Read>
  Outcome fragment(const Read& read) {
    check_interrupt();
    parser_.start_fragment();
    const auto start = tokens_.index();
    auto mistake = start;
    try {
      read(Builder(tokens_));
      return Outcome::parsed;
    } catch (const Mismatch& mismatch) {
      mistake = mismatch.position;
      report(explain(mismatch, tokens_), mistake);
    } catch (const Error& error) {
      report(error, start);
      mistake = std::max(start + 1, tokens_.index()) - 1;
    }
    return skip_fragment(tokens_, start, mistake) ? Outcome::skipped_into_block : Outcome::skipped;
  }

  /// The same, for a fragment that should open no block.
  template <class Read>
  void simple_fragment(const Read& read) {
    bool in_block = fragment(read) == Outcome::skipped_into_block;
    while (in_block) {
      skip_block(tokens_);
      in_block = next() == G::ELSE && skip_fragment(tokens_, tokens_.index(), tokens_.index());
    }
  }

  /// Reads items up to the `}` of the block whose `{` was the last token.
  template <class Items>
  void block(Items& items, void (ModuleParser::*read_item)(Items&)) {
    const auto open = tokens_.span(tokens_.LT(-1));
    const auto mistakes = mistakes_;
    if (depth_ == limits::nesting) {
      report(too_deep(open), tokens_.index() - 1);
      return skip_block(tokens_);
    }
    ++depth_;
    while (next() != G::RIGHT_BRACE && !leaves_block(std::is_same_v<Items, std::vector<Declaration>>))
      (this->*read_item)(items);
    --depth_;
    // A mistake inside may well have taken the brace with it.
    if (accept(G::RIGHT_BRACE) || mistakes_ != mistakes) return;
    const auto gap = tokens_.gap_before(tokens_.index());
    report(Error(Code::syntax, gap, "expected `}` to close this block")
               .related(open, "the block opens here")
               .fix("Insert `}`", gap, "\n}"),
           tokens_.index());
  }

  /// A declaration in the first column shows that the block was left open.
  bool leaves_block(bool holds_commands) {
    const auto type = next();
    if (type == end_of_text) return true;
    if (!starts_declaration(type) || (holds_commands && (type == G::QUERY || type == G::ASSERT)))
      return false;
    return tokens_.in_first_column(tokens_.index()) && tokens_.LA(2) != G::IS;
  }

  std::string doc_comment() {
    const auto text = tokens_.file.text();
    const auto after = tokens_.index() > 0 ? tokens_.gap_before(tokens_.index()).end : 0;
    std::string doc;
    auto comment = std::ranges::lower_bound(tokens_.comments, after, {}, &Span::begin);
    for (; comment != tokens_.comments.end() && comment->begin < next_span().begin; ++comment) {
      auto line = text.substr(comment->begin, comment->end - comment->begin);
      if (!line.starts_with("///") || line.starts_with("////")) continue;
      if (after > 0 && text.find_first_of("\r\n", after) > comment->begin) continue;
      line.remove_prefix(line.starts_with("/// ") ? 4 : 3);
      doc.append(line.substr(0, line.find_last_not_of(" \t") + 1)).push_back('\n');
    }
    if (!doc.empty()) doc.pop_back();
    return doc;
  }

  bool is_leftover() {
    if (next() == G::RIGHT_BRACE) return mistakes_ > 0;
    return after_broken_ && !starts_declaration(next()) && next() != G::CONST &&
           !tokens_.in_first_column(tokens_.index());
  }

  std::optional<Declaration> whole_declaration() {
    const auto first = next_span();
    const auto mistakes = mistakes_;
    // What an earlier mistake cut off from its block is not a new mistake.
    if (is_leftover()) {
      tokens_.start_fragment();
      if (skip_fragment(tokens_, tokens_.index(), tokens_.index())) skip_block(tokens_);
      return std::nullopt;
    }
    if (accept(G::SEMICOLON)) return std::nullopt;
    auto names = declared_names(tokens_);
    std::vector<Declaration> parsed;
    declaration(parsed);
    after_broken_ = mistakes_ != mistakes;
    if (!after_broken_) return std::move(parsed.front());
    return Declaration{.span = since(first), .node = Broken{std::move(names), std::move(parsed)}};
  }

  void declaration(std::vector<Declaration>& into) {
    if (next() == G::NET) return net<Statement>(into, &G::netHead, &ModuleParser::statement);
    if (next() == G::PROOF) return net<ProofLink>(into, &G::proofHead, &ModuleParser::link);
    if (next() == G::NOISE && is_word(tokens_.LA(2))) return noise(into);
    if (!starts_definition(next())) return command(into);
    simple_fragment([&](Builder build) { into.push_back(build.definition(parser_.definition())); });
  }

  template <class Item, class Head>
  void net(std::vector<Declaration>& into, Head* (G::*head)(),
           void (ModuleParser::*read_item)(std::vector<Item>&)) {
    const auto first = next_span();
    Net net;
    std::vector<Item> body;
    const auto outcome = fragment([&](Builder build) { net = build.signature((parser_.*head)()->head); });
    if (outcome != Outcome::skipped) block(body, read_item);
    if (outcome != Outcome::parsed) return;
    net.body = std::move(body);
    net.end = tokens_.span(tokens_.LT(-1));
    into.push_back({.span = since(first), .node = std::move(net)});
  }

  void noise(std::vector<Declaration>& into) {
    const auto first = next_span();
    Noise noise;
    const auto outcome = fragment([&](Builder build) { noise = build.noise(parser_.noiseHead()); });
    if (outcome != Outcome::skipped) block(noise, &ModuleParser::noise_rule);
    if (outcome == Outcome::parsed) into.push_back({.span = since(first), .node = std::move(noise)});
  }

  void noise_rule(Noise& into) {
    simple_fragment([&](Builder build) {
      if (!is_word(next())) throw misplaced(tokens_, Place::noise);
      build.add_rule(parser_.noiseRule(), into);
    });
  }

  /// Reads a `for` with its body.
  template <class Loop, class Item>
  void loop(std::vector<Item>& into, void (ModuleParser::*read_item)(std::vector<Item>&)) {
    const auto first = next_span();
    auto loop = std::make_unique<Loop>();
    const auto outcome = fragment([&](Builder build) {
      const auto* head = parser_.forHead();
      loop->variable = build.identifier(head->id);
      loop->list = build.expr(head->value);
    });
    if (outcome != Outcome::skipped) block(loop->body, read_item);
    if (outcome == Outcome::parsed) into.push_back({.span = since(first), .node = std::move(*loop)});
  }

  void command(std::vector<Declaration>& into) {
    if (next() == G::FOR) return loop<Sweep>(into, &ModuleParser::command);
    if (next() == G::GOAL) return search(into);
    simple_fragment([&](Builder build) {
      if (next() != G::QUERY && next() != G::ASSERT)
        throw misplaced(tokens_, depth_ == 0 ? Place::file : Place::sweep);
      into.push_back(build.question(parser_.question()));
    });
  }

  void search(std::vector<Declaration>& into) {
    const auto first = next_span();
    auto search = std::make_unique<Search>();
    bool has_block = false;
    const auto outcome = fragment([&](Builder build) {
      const auto* rule = parser_.search();
      has_block = rule->stop->getType() == G::LEFT_BRACE;
      *search = build.search(rule->head);
    });
    if (has_block || outcome == Outcome::skipped_into_block) block(search->body, &ModuleParser::command);
    if (outcome == Outcome::parsed) into.push_back({.span = since(first), .node = std::move(*search)});
  }

  void statement(Block& into) {
    if (accept(G::SEMICOLON)) return;
    if (next() == G::FOR) return loop<For>(into, &ModuleParser::statement);
    if (next() == G::IF) return branches(into);
    simple_fragment([&](Builder build) {
      if (is_reserved(next()) && next() != G::CONST && next() != G::DISCARD && tokens_.LA(2) != G::IS)
        throw misplaced(tokens_, Place::net);
      into.push_back(build.statement(parser_.simpleStatement()));
    });
  }

  void branches(Block& into) {
    const auto first = next_span();
    If node;
    for (bool more = true; more;) {
      const bool is_last = accept(G::LEFT_BRACE);
      const auto outcome = is_last ? Outcome::parsed : fragment([&](Builder build) {
        if (next() != G::IF) throw Error(Code::syntax, next_span(), "expected `{` or `if` after `else`");
        node.conditions.push_back(build.expr(parser_.ifHead()->value));
      });
      Block body;
      if (outcome != Outcome::skipped) block(body, &ModuleParser::statement);
      if (outcome == Outcome::parsed) node.blocks.push_back(std::move(body));
      more = !is_last && accept(G::ELSE);
    }
    into.push_back({since(first), std::move(node)});
  }

  void link(std::vector<ProofLink>& into) {
    simple_fragment([&](Builder build) {
      if (is_reserved(next()) && next() != G::CONCLUDE && tokens_.LA(2) != G::IS)
        throw misplaced(tokens_, Place::proof);
      into.push_back(build.link(parser_.link()));
    });
  }

  Tokens tokens_;
  FragmentParser parser_;
  Diagnostics& diagnostics_;
  std::size_t depth_ = 0;
  std::size_t mistakes_ = 0;
  bool after_broken_ = false;
  bool stopped_short_ = false;
};

/// Parses a file that is a single fragment. Sets `stopped_short` if that fails only because it ends.
template <class Read>
auto parse_lone(const SourceFile& file, const Read& read, bool& stopped_short) {
  require_utf8(file);
  Tokens tokens(file);
  FragmentParser parser(tokens);
  try {
    return read(parser, Builder(tokens));
  } catch (const Mismatch& mismatch) {
    const auto type = tokens.type(mismatch.position);
    stopped_short = type == end_of_text || type == G::OPEN_COMMENT;
    throw explain(mismatch, tokens);
  }
}

Expr read_lone_expr(FragmentParser& parser, Builder build) { return build.expr(parser.loneExpr()->value); }

bool parses(std::string text) {
  Diagnostics diagnostics;
  parse_module(SourceFile(FileId{1}, "", std::move(text)), diagnostics);
  return diagnostics.empty();
}

}  // namespace

Module parse_module(const SourceFile& file, Diagnostics& diagnostics) {
  try {
    require_utf8(file);
  } catch (const Error& error) {
    diagnostics.report(error);
    return {};
  }
  return ModuleParser(file, diagnostics).parse();
}

Expr parse_expression(const SourceFile& file) {
  bool stopped_short = false;
  return parse_lone(file, read_lone_expr, stopped_short);
}

NetRef parse_net_ref(const SourceFile& file) {
  bool stopped_short = false;
  return parse_lone(
      file, [](FragmentParser& parser, Builder build) { return build.net_ref(parser.loneNetRef()->net); },
      stopped_short);
}

Entry classify_entry(std::string_view text) {
  const SourceFile file(FileId{1}, "", std::string(text));
  Tokens tokens(file);
  const auto first = tokens.type(0);
  if (starts_declaration(first) || first == G::CONST || first == G::FOR || first == end_of_text ||
      ((first == G::GOAL || first == G::NOISE) && is_word(tokens.type(1)))) {
    if (parses(std::string(text))) return Entry::declarations;
    if (parses(std::string(text) + "\n;")) return Entry::lacks_semicolon;
    Diagnostics diagnostics;
    ModuleParser parser(file, diagnostics);
    parser.parse();
    return parser.stopped_short() ? Entry::unfinished : Entry::wrong_declarations;
  }
  bool stopped_short = false;
  try {
    parse_lone(file, read_lone_expr, stopped_short);
    return Entry::expression;
  } catch (const Error&) {
    return stopped_short ? Entry::unfinished : Entry::wrong_expression;
  }
}

}  // namespace qpn::syntax
