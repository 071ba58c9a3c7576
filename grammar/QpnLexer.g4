// The tokens of .qpn. The longest match wins, except where src/syntax/lexer.cpp cuts one short:
// `0.` in `0..3`, `<1|` in `P(X<1|Y)`, and `|1>` or `|-` after the targets of a query form.
lexer grammar QpnLexer;

// What `;` becomes between the parentheses of a query form, as in `I(A; B)`, and what `,` becomes where it ends
// an unknown box, as before `x` in `for box S : |- q, x = 1`.
tokens { SEPARATOR, NEXT_UNKNOWN }

// Reserved words
IMPORT : 'import';
CONST : 'const';
FN : 'fn';
TYPE : 'type';
VAR : 'var';
WHERE : 'where';
BOX : 'box';
NET : 'net';
PROOF : 'proof';
QUERY : 'query';
ASSERT : 'assert';
FOR : 'for';
IN : 'in';
IF : 'if';
THEN : 'then';
ELSE : 'else';
MATCH : 'match';
AND : 'and';
OR : 'or';
XOR : 'xor';
NOT : 'not';
DISCARD : 'discard';
CONCLUDE : 'conclude';

// Words that are special in one position, and identifiers elsewhere
BOX_KIND : 'cpt' | 'value' | 'state' | 'unitary' | 'kraus' | 'povm' | 'instrument' | 'qcpt';
FORMULA_LINK : 'ax' | 'weaken';
EDGE_LINK : 'cut' | 'tensor' | 'par' | 'contract';
GOAL : 'maximize' | 'minimize' | 'solve' | 'fit' | 'bound';
NET_CLASS : 'classical' | 'nonsignalling';
NOISE : 'noise';
PURE : 'pure';
TABLES : 'tables';
GIVEN : 'given';
TO : 'to';
AS : 'as';
WITH : 'with';
ON : 'on';
O : 'o';

// Literals
IDENTIFIER : LETTER (LETTER | [0-9\u2080-\u2089])* '\''* | '`' ~[`\r\n]+ '`';
NUMBER : REAL 'i'?;
STRING : '"' (~["\\\r\n] | '\\' ~[\r\n])* '"';
KET : '|' QUBITS [>⟩] BRA?;
BRA : [<⟨] QUBITS '|';
// A bracketed list of plain numbers is one token, which makes large tables quick to read.
ROW : '[' BLANK* ('-'? REAL BLANK* ',' BLANK*)+ ('-'? REAL BLANK*)? ']';

// Punctuation
LEFT_PAREN : '(';
RIGHT_PAREN : ')';
LEFT_BRACKET : '[';
RIGHT_BRACKET : ']';
LEFT_BRACE : '{';
RIGHT_BRACE : '}';
COMMA : ',';
SEMICOLON : ';';
COLON : ':';
DOT : '.';
ARROW : '=>';
TURNSTILE : '|-' | '⊢';
BAR : '|';
PAR : [⅋];
LOLLIPOP : [⊸];
PERP : [⊥];
POLARITY : [⁺⁻];
IS : '=';
TILDE : '~';
COMPARISON : [=!~<>] '=' | [<>];
RANGE : '..';
PLUS : '+';
MINUS : '-';
STAR : '*';
SLASH : '/';
PERCENT : '%';
KRON : [⊗];
CARET : '^';
DAGGER : [†];

// Ignored
SPACE : BLANK+ -> skip;
COMMENT : ('//' ~[\r\n]* | OPEN_COMMENT '*'+ '/') -> channel(HIDDEN);

// Mistakes, which no parser rule takes
OPEN_COMMENT : '/*' (~'*' | '*'+ ~[*/])*;
OPEN_QUOTE : '"' ~["\r\n]* | '`' ~[`\r\n]*;
STRAY : .;

fragment BLANK : [ \t\r\n\f];
fragment REAL : ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+\-]? [0-9]+)?;
fragment QUBITS : ([01] | [+\-] 'i'?)+;
// The blocks of Unicode that hold letters and their marks. The exact class, \p{L}, has hundreds of
// ranges, which every run would have to load.
fragment LETTER
    : [a-zA-Z_\u00AA\u00B5\u00BA\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u037D\u037F-\u167F\u1681-\u1FFF]
    | [\u2071\u207F\u2090-\u209C\u2102-\u2139\u213C-\u213F\u2145-\u2149\u2C00-\u2DFF\u3005-\u3007\u3031-\u303C]
    | [\u3041-\uD7FF\uF900-\uFDFB\uFE70-\uFEFC\uFF21-\uFF3A\uFF41-\uFF5A\uFF66-\uFFDC]
    | [\u{10000}-\u{1EFFF}\u{20000}-\u{3FFFF}]
    ;
