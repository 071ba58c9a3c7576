import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import lsp from "vscode-languageserver-protocol/node.js";
import { compiler, scratchFolder } from "./paths.mjs";

const scratch = scratchFolder();
const folder = join(scratch, "my nets θ");
const uriOf = (name) => pathToFileURL(join(folder, name)).href;
const server = spawn(compiler, ["--lsp"], { env: { ...process.env, XDG_CACHE_HOME: scratch }, timeout: 60000 });
const connection = lsp.createProtocolConnection(server.stdout, server.stdin);
const listeners = new Map();
let capabilities;

/** The next diagnostics for a document at this version. */
const diagnosticsOf = (uri, version) =>
  new Promise((resolve) => listeners.set(uri, (found) => found.version === version && resolve(found.diagnostics)));

class Document {
  version = 0;

  constructor(name) {
    this.uri = uriOf(name);
  }

  /** Opens or replaces the text, and gives its diagnostics. */
  set(text) {
    this.text = text;
    const textDocument = { uri: this.uri, version: ++this.version };
    if (this.version > 1) connection.sendNotification("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    else connection.sendNotification("textDocument/didOpen", { textDocument: { ...textDocument, languageId: "qpn", text } });
    return diagnosticsOf(this.uri, this.version);
  }

  /** The position of the ‸ in a piece of the text. JavaScript counts in UTF-16, as the protocol does. */
  at(piece) {
    const start = this.text.indexOf(piece.replace("‸", ""));
    assert.ok(start >= 0, piece);
    const lines = this.text.slice(0, start + piece.indexOf("‸")).split("\n");
    return { line: lines.length - 1, character: lines.at(-1).length };
  }

  ask(method, piece, more = {}) {
    const position = piece && this.at(piece);
    return connection.sendRequest(`textDocument/${method}`, { textDocument: { uri: this.uri }, position, ...more });
  }
}

function edit(text, edits) {
  const offset = ({ line, character }) => text.split("\n").slice(0, line).reduce((sum, l) => sum + l.length + 1, character);
  const lastFirst = edits.toSorted((a, b) => offset(b.range.start) - offset(a.range.start));
  return lastFirst.reduce((t, { range, newText }) => t.slice(0, offset(range.start)) + newText + t.slice(offset(range.end)), text);
}

async function opened(name, text) {
  const document = new Document(name);
  document.diagnostics = await document.set(text);
  return document;
}

const program = `import "coins.qpn";
var A, B : bit;
var q : qubit;
/// Two tosses.
net 𝜓(θ) : q ⊢ A ⊗ B { q' = ry(θ, q); A = measure(q'); B = coin(); }
net main : ⊢ A ⊗ B { A, B = 𝜓(bias, zero()); }
proof wire : ⊢ A⁻, A⁺ { i, o = ax(A); conclude i, o; }
query main : P(A | B = 1);
`;
const coins = "const bias = 0.25;\nvar X : bit;\n/// A biased coin.\nbox coin : |- X = cpt [1 - bias, bias];\n";
let main;

before(async () => {
  mkdirSync(folder);
  writeFileSync(join(folder, "coins.qpn"), coins);
  writeFileSync(join(folder, "closed.qpn"), 'import "coins.qpn";\nquery coin;\n');
  connection.onNotification("textDocument/publishDiagnostics", (found) => listeners.get(found.uri)?.(found));
  connection.listen();
  const textDocument = {
    hover: { contentFormat: ["markdown"] },
    signatureHelp: { signatureInformation: { parameterInformation: { labelOffsetSupport: true } } },
    codeAction: { codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix"] } } },
    publishDiagnostics: { relatedInformation: true },
  };
  ({ capabilities } = await connection.sendRequest("initialize", {
    processId: null,
    rootUri: uriOf(""),
    capabilities: { textDocument },
  }));
  await connection.sendNotification("initialized", {});
  main = await opened("main.qpn", program);
  assert.deepEqual(main.diagnostics, []);
});

after(async () => {
  await connection.sendRequest("shutdown");
  connection.sendNotification("exit");
  assert.deepEqual(await once(server, "exit"), [0, null]);
  connection.dispose();
});

test("diagnostics have their related places, and follow edits", async () => {
  const clone = await opened("clone.qpn", "var A, B : bit;\nnet 𝜓 : ⊢ A ⊗ B { q = zero(); A = measure(q); B = measure(q); }");
  const [error] = clone.diagnostics;
  assert.equal(error.code, "linearity");
  assert.deepEqual(error.range.start, clone.at("B = measure(‸q)"));
  assert.deepEqual(error.relatedInformation[0].location.range.start, clone.at("A = measure(‸q)"));
  connection.sendNotification("textDocument/didChange", {
    textDocument: { uri: clone.uri, version: 2 },
    contentChanges: [{ range: error.range, text: "plus()" }],
  });
  assert.deepEqual(await diagnosticsOf(clone.uri, 2), []);
});

test("an unsaved import is checked, and its errors show at the import", async () => {
  const library = new Document("coins.qpn");
  const broken = diagnosticsOf(main.uri, main.version);
  assert.equal((await library.set(coins.replace("1 - bias", "1")))[0].code, "qcpt");
  const [error] = await broken;
  assert.deepEqual(error.range.start, main.at('import ‸"coins'));
  assert.equal(error.relatedInformation[0].location.uri, library.uri);
  const mended = diagnosticsOf(main.uri, main.version);
  connection.sendNotification("textDocument/didClose", { textDocument: { uri: library.uri } });
  assert.deepEqual(await mended, []);
});

test("queries and asserts do not run, and a stale check is dropped", async () => {
  const slow = new Document("slow.qpn");
  slow.set("var X : bit;\nnet n(k) : |- X { for i in 0..k { X = flip(0.5); } }\nfor k in 1..900000 { query n(k); }");
  assert.deepEqual(await slow.set("assert flip(0.5) : 1 == 2;"), []);
});

test("hover", async () => {
  const hover = async (piece) => (await main.ask("hover", piece)).contents.value;
  assert.match(await hover("= ‸𝜓("), /net 𝜓\(θ\) : q ⊢ A ⊗ B\n.*\n\nTwo tosses\./);
  assert.match(await hover("measure(‸q')"), /q' : qubit/);
  assert.match(await hover("co‸in()"), /A biased coin/);
  assert.match(await hover("conclude ‸i"), /i : A-/);
  assert.match(await hover(": ‸P("), /A probability/);
  assert.equal(await main.ask("hover", "‸import"), null);
});

test("definitions", async () => {
  const start = async (piece) => (await main.ask("definition", piece)).range.start;
  assert.deepEqual(await start("ry(‸θ"), main.at("𝜓(‸θ)"));
  assert.deepEqual(await start("measure(‸q')"), main.at("{ ‸q' ="));
  assert.deepEqual(await start("P(‸A"), main.at("var ‸A"));
  assert.equal((await main.ask("definition", "(‸bias")).uri, uriOf("coins.qpn"));
  const { uri, range } = await main.ask("definition", "‸measure");
  assert.ok(existsSync(fileURLToPath(uri)));
  assert.match(readFileSync(fileURLToPath(uri), "utf8").split("\n")[range.start.line], /^box measure /);
});

test("references and rename reach files that are not open", async () => {
  const places = await main.ask("references", "‸coin()", { context: { includeDeclaration: true } });
  assert.deepEqual(places.map((place) => place.uri).sort(), ["closed.qpn", "coins.qpn", "main.qpn"].map(uriOf));
  const { changes } = await main.ask("rename", "var ‸q", { newName: "spin" });
  assert.equal(edit(program, changes[main.uri]), program.replace(/\bq\b/g, "spin"));
  await assert.rejects(main.ask("rename", "var ‸A", { newName: "B" }), /already means/);
  await assert.rejects(main.ask("prepareRename", "‸measure"), /cannot be renamed/);
});

test("symbols and semantic tokens", async () => {
  assert.deepEqual((await main.ask("documentSymbol")).map((symbol) => symbol.name), ["A", "B", "q", "𝜓", "main", "wire"]);
  const { data } = await main.ask("semanticTokens/full");
  const kinds = new Map();
  for (let at = 0, line = 0, column = 0; at < data.length; at += 5) {
    line += data[at];
    column = (data[at] ? 0 : column) + data[at + 1];
    const word = program.split("\n")[line].slice(column, column + data[at + 2]);
    kinds.set(word, capabilities.semanticTokensProvider.legend.tokenTypes[data[at + 3]]);
  }
  assert.deepEqual(["𝜓", "θ", "bias", "qubit"].map((word) => kinds.get(word)), ["class", "parameter", "variable", "type"]);
});

test("completion and signature help work on unfinished text", async () => {
  const draft = await opened("draft.qpn", "var A : bit;\nnet n(angle) : |- A {\n  r = zero();\n  A = measure(ry(an, ");
  const labels = (await draft.ask("completion", "ry(an‸")).map((item) => item.label);
  for (const word of ["angle", "r", "rx", "sqrt"]) assert.ok(labels.includes(word), word);
  const help = await draft.ask("signatureHelp", "an, ‸");
  const [{ label, parameters }] = help.signatures;
  assert.equal(label.slice(...parameters[help.activeParameter].label), "q");
});

test("an imported model's names and labels are known", async () => {
  const network = "network n {}\nvariable Rain { type discrete [2] { wet, dry }; }\nprobability (Rain) { table 0.5, 0.5; }\n";
  writeFileSync(join(folder, "lawn.bif"), network);
  const lawn = await opened("lawn.qpn", 'import "lawn.bif" as lawn;\nquery lawn : P(Rain = wet);');
  assert.deepEqual(lawn.diagnostics, []);
  assert.match((await lawn.ask("hover", "‸Rain")).contents.value, /Rain : \{wet, dry\}/);
  assert.ok((await lawn.ask("completion", "= ‸wet")).some((item) => item.label === "dry"));
});

for (const [name, text] of Object.entries({
  discard: "var A : bit;\nnet n : |- A {\n  a, b = bell_pair();\n  A = measure(a);\n}\n",
  var: "/// A coin.\nnet n : |- A { A = flip(0.5); }\n",
  spelling: "var A : bit;\nnet n : |- A { A = mesure(zero()); }\n",
  query: "var Rain : bit;\nnet n : |- Rain { Rain = flip(0.5); }\nquery n : P(Rian);\n",
  unused: "var A : bit;\nnet n(p) : |- A { A = filp(p); }\n",
  semicolon: "const θ = 1\n",
})) {
  test(`the quick fix for ${name} mends the file`, async () => {
    const document = await opened(`${name}.qpn`, text);
    const { diagnostics } = document;
    const [action] = await document.ask("codeAction", undefined, { range: diagnostics[0].range, context: { diagnostics } });
    assert.deepEqual(await document.set(edit(text, action.edit.changes[document.uri])), []);
  });
}

test("formatting", async () => {
  const untidy = await opened("untidy.qpn", "const 𝜓=1+2 ;");
  assert.equal(edit(untidy.text, await untidy.ask("formatting")), "const 𝜓 = 1 + 2;\n");
});
