import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { read, root, scratchFolder } from "./paths.mjs";

const grammarPath = "editors/vscode/syntaxes/qpn.tmLanguage.json";

// Each class's TextMate scopes, and its Vim groups.
const classes = {
  comment: [/^comment\.(block|line\.double)/, /^qpnComment$/],
  connective: [/^keyword\.operator\.connective/, /^qpnConnective$/],
  dirac: [/^constant\.other\.dirac/, /^qpnDirac$/],
  doc: [/^comment\.line\.documentation/, /^qpnDoc$/],
  function: [/^entity\.name\.function/, /^qpn(Call|Name)$/],
  keyword: [/^(keyword\.(other|control|operator\.wordlike)|storage\.type)\.qpn/, /^qpn(Keyword|Control|Logic|Storage|Marker|Family)$/],
  kind: [/^storage\.type\.kind/, /^qpnKind$/],
  link: [/^keyword\.other\.link/, /^qpnLink$/],
  number: [/^constant\.numeric/, /^qpnNumber$/],
  operator: [/^keyword\.operator\.qpn/, /^qpn(Operator|Tilde)$/],
  plain: [/^variable\.(other|parameter)\.qpn/, /^(|qpn(Parentheses|Parameters|Brackets|Sequent|Links|Labels|Where|Clauses))$/],
  polarity: [/^storage\.modifier\.polarity/, /^qpnPolarity$/],
  quoted: [/^variable\.other\.quoted/, /^qpnQuoted$/],
  sort: [/^support\.type/, /^qpnSort$/],
  string: [/^(string|constant\.character)/, /^qpnString$/],
};

// «class text» marks what the text must be coloured as.
const marked = `«doc /// Documented.»
«keyword import» «string "a\\"b.qasm"» «keyword as» «plain state» «keyword with» «function noise»(«number 1e-3»);
«keyword var» «plain state», «quoted \`if | so\`» : {«plain on», «plain off»};  «comment // on state»
var «plain in'», «plain θin» : «sort qubit»;
«keyword box» «function alice»(«keyword net» «plain N») : «connective ⊢» X«polarity ⁻», q«polarity -», A«polarity +» «keyword where» A : {t, «plain value»} =
  «kind qcpt» «keyword match» X { t => [«dirac |0><0|», «dirac |+i⟩⟨-|»], «comment /* f */» _ => «plain state» };
«keyword net» n : X «connective |-» (A «connective -o» B) «connective *» (C «connective ⅋» D)«connective ⊥» «connective ⊸» q[«number 0»«operator ..»«number 3» «operator -»«plain o»] {
  «plain value» «operator ~» «kind value» «keyword if» «plain state» == «plain on» «keyword then» «plain on» «keyword else» «plain cpt»;
  A ~ «kind povm» [«dirac |->», «number .5i» * «dirac <01|»] «keyword on» «plain on»;
  a ~ «kind state»(x);
  b = «function cut»(«plain state»);
  «keyword discard» «plain solve»;
}
«keyword proof» «function p» : |- X where X : {a} {
  «plain cut», «plain ax» = «link ax»(X«polarity -» «connective ⊗» Y);
  «link cut»(«plain cut», «plain par»);
  e = coin : «connective |-» Y«polarity +»;
  «link conclude» e;
}
«keyword query» n : «function P»(X«operator <»«number 1»«operator |»Y ~ «plain state», «keyword not» «function state»(q));
«keyword net» m(«keyword type» «plain S») : |- «keyword comb»(a[k] «connective -o» b[k] «keyword for» k «keyword in» 0..n «operator -» 1) «connective *» «plain comb» where a : «sort any» {}
«keyword noise» d { cx «keyword on» «number 2» : «function f»(«plain noise»); }
«keyword fit» n «keyword to» «plain fit» «keyword for» «keyword tables» «keyword with» «plain prior» = 1;
«keyword bound» n : e «keyword for» «keyword classical» «keyword net» «function N» : «connective |-» X «connective -o» A «keyword given» «function P»(A) «operator <=» 1;
«keyword maximize» n : «plain pure» «keyword for» «keyword pure» «keyword box» «function S» : X, a «connective |-» A «keyword where» A : «sort bit», x «operator =» «number 1»,
  «keyword box» «function T» : «connective |-» q «operator =» «plain state», «keyword tables»;
«keyword solve» n(v) : s == 2 «keyword for» v «keyword in» [0, 1];`;

const marks = [];
const lines = marked.split("\n").map((line, row) => {
  let text = "";
  for (const [, name, inside, outside] of line.matchAll(/«(\w+) ([^»]+)»|([^«]+)/g)) {
    for (let at = 0; name && at < inside.length; ++at) marks.push({ name, row, column: text.length + at, inside });
    text += inside ?? outside;
  }
  return text;
});

function checkMarks(editor, colourAt) {
  const wrong = marks.filter(({ name, row, column }) => !classes[name][editor].test(colourAt(row, column)));
  const describe = ({ name, row, column, inside }) => `${row + 1}: ${inside} is ${colourAt(row, column)}, not ${name}`;
  assert.deepEqual([...new Set(wrong.map(describe))], []);
}

/** Runs commands in Vim on a .qpn file, and gives the file's text after them. */
function vim(text, commands) {
  const file = join(scratchFolder(), "sample.qpn");
  writeFileSync(file, text);
  const setup = ["set encoding=utf-8", "set runtimepath^=editors/vim", "filetype plugin indent on", "syntax on"];
  const options = [...setup.flatMap((c) => ["--cmd", c]), ...[...commands, "wq"].flatMap((c) => ["-c", c])];
  execFileSync("vim", ["-Nes", "-u", "NONE", "-i", "NONE", ...options, file], { cwd: root, timeout: 20000 });
  return readFileSync(file, "utf8");
}

test("the TextMate grammar colours words by their position", async () => {
  await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(read(grammarPath), grammarPath),
  });
  const grammar = await registry.loadGrammar("source.qpn");
  let state = textmate.INITIAL;
  const tokens = lines.map((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens;
  });
  checkMarks(0, (row, column) => tokens[row].find((token) => column < token.endIndex).scopes.at(-1));
  assert.equal(state.depth, 1);
});

test("Vim colours words by their position", () => {
  const group = "synIDattr(synID(row, byteidx(getline(row), column) + 1, 1), 'name')";
  const groupsOfRow = `map(range(strchars(getline(row))), {column -> ${group}})`;
  const dump = `let groups = json_encode(map(range(1, line('$')), {_, row -> ${groupsOfRow}}))`;
  const groups = JSON.parse(vim(lines.join("\n"), [dump, "%delete", "call setline(1, groups)"]));
  checkMarks(1, (row, column) => groups[row][column]);
});

test("Vim indents as the formatter does", () => {
  const text = `${read("tests/syntax/sample.qpn")}net n : |- X
    where X : {"(", b} {  // {
  X ~
    cpt f([
      1, 0,
    ]);
}
`;
  assert.equal(vim(text.replace(/^ +/gm, ""), ["normal gg=G"]), text);
});

test("both editors have the words and signs of the ANTLR grammar, and no others", () => {
  const all = (text, pattern) => [...new Set(text.match(pattern))].sort();
  const lexer = read("grammar/QpnLexer.g4").replace(/^\/\/.*/gm, "");
  const words = [...all(lexer, /(?<=[:|] ')[a-z]{2,}(?=')/g), "bit", "qubit", "qudit", "any", "comb"].sort();
  const textMatePatterns = all(read(grammarPath), /(?<="(match|begin|end)": ")(\\.|[^"\\])*/g);
  const vimRules = read("editors/vim/syntax/qpn.vim").replace(/^(let|if|") .*/gm, "");
  const vimPatterns = all(vimRules, /(?<=keyword \w+ ).*?(?= contained|$)|(?<=[ =]').*?(?='( |$))/gm);
  for (const patterns of [textMatePatterns, vimPatterns]) {
    const text = patterns.join(" ").replace(/\\+(ze|.)|\[:\w+:\]/g, " ");
    assert.deepEqual(all(text, /\b[a-z]{2,}\b/g), words);
    assert.deepEqual(all(text, /(?![₀₉])[^\0-~]/gu), all(lexer, /[^\0-~]/gu));
  }
});
