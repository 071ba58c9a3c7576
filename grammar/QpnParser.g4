// The syntax of .qpn. No decision looks more than two tokens ahead, and chains are loops, so parsing
// takes linear time and little stack.
parser grammar QpnParser;

options { tokenVocab = QpnLexer; }

// Blocks. src/syntax/parse.cpp follows these rules by calling the rules of their fragments one at a time,
// which bounds memory and confines a mistake to its fragment.

file : declaration* EOF;
declaration : definition | netHead statement* '}' | proofHead link* '}' | command;
command : question | forHead command* '}' | searchHead (command* '}')?;
statement
    : simpleStatement
    | forHead statement* '}'
    | ifHead statement* '}' ('else' ifHead statement* '}')* ('else' '{' statement* '}')?
    ;

// Texts on the command line

loneExpr : value=expr ';'? EOF;
loneNetRef : net=netRef EOF;

// Declarations

definition
    : ( 'import' (path=STRING | library=word '.' stem=word) ('as' id=word)? ('with' noise=netRef)?
      | 'const' id=word '=' value=expr
      | 'fn' id=word '(' formals=words? ')' '=' value=expr
      | 'type' id=word '=' meaning=sort
      | 'var' vars=typing
      | 'box' head=signature '=' kind=BOX_KIND value=expr
      ) ';'
    ;
netHead : 'net' head=signature '{';
proofHead : 'proof' head=signature '{';
signature
    : id=word ('(' (formals+=parameter (',' formals+=parameter)* ','?)? ')')?
      ':' claim=sequent ('where' typings+=typing (',' typings+=typing)*)?
    ;
parameter : 'net'? id=word;
typing : ids+=word (',' ids+=word)* ':' meaning=sort;
sort
    : '{' labels+=label (',' labels+=label)* ','? '}'
    | terms+=term (operators+=('..' | '+' | '-' | '*' | '/' | '%' | '^') terms+=term)*
    ;
label : id=word | STRING | ('-' | '+')? NUMBER;

// COMPARISON is `==` here.
question
    : ('query' net=netRef (':' value=expr)? | 'assert' net=netRef (':' value=expr | same=COMPARISON other=netRef)) ';'
    ;
// Only after `{` come commands and `}`.
searchHead : GOAL net=netRef ':' objective=expr 'for' unknowns+=unknown (',' unknowns+=unknown)* (';' | '{');
unknown : id=word ('=' first=expr ('in' bounds=expr)? | 'in' bounds=expr);
netRef : id=word ('(' values=exprs? ')')?;

// Sequents. `-o` binds loosest, and `*` and `|` do not mix.

sequent : (left+=formula (',' left+=formula)*)? TURNSTILE (right+=formula (',' right+=formula)*)?;
formula : factors+=factor ((connectives+=('*' | KRON | '|' | PAR | LOLLIPOP) | connectives+='-' 'o') factors+=factor)*;
factor : (atom=name polarity=('+' | '-' | POLARITY)? | '(' inner=formula ')') duals+=('^' | PERP)*;

// Bodies

simpleStatement
    : ( outputs=names ('~' kind=BOX_KIND value=expr ('on' inputs=names)? | '=' values+=expr (',' values+=expr)*)
      | id=word bare=arguments
      | 'discard' inputs=names
      | 'const' id=word '=' value=expr
      ) ';'
    ;
forHead : 'for' id=word 'in' value=expr '{';
ifHead : 'if' value=expr '{';
names : items+=name (',' items+=name)*;
name : id=word at=indices?;

link
    : ( (conclusions=words '=')?
        ( kind=FORMULA_LINK '(' subject=formula ','? ')'
        | kind=EDGE_LINK '(' premises=words? ')'
        | ( net=(IDENTIFIER | BOX_KIND | GOAL | 'as' | 'with' | 'on' | 'o') ('(' values=exprs? ')')?
          | net=(FORMULA_LINK | EDGE_LINK)
          ) (':' renaming=sequent)?
        )
      | kind='conclude' premises=words?
      ) ';'
    ;

// Expressions. The operators' precedence is the table in src/syntax/expressions.cpp, where `if c then
// a else` is the loosest prefix. `=`, `~` and `|` are for the arguments of query forms only.

expr
    : terms+=term
      (operators+=('or' | 'xor' | 'and' | COMPARISON | '=' | '~' | '..' | '+' | '-' | '*' | '/' | '%' | KRON | '^') terms+=term)*
    ;
term : prefixes+=prefix* base=primary suffixes+=suffix*;
prefix : '-' | 'not' | 'if' condition=expr 'then' result=expr 'else';
suffix : at=indices | DAGGER;
primary
    : NUMBER | STRING | KET | BRA | ROW
    | id=word call=arguments?
    | '(' inner=expr ')'
    | bracketed=list
    | table=matching
    ;
list : '[' (items+=expr (clauses+=clause+ | (',' items+=expr)*) ','?)? ']';
clause : ('for' id=word 'in' | 'if') value=expr;
matching : 'match' subjects+=expr (',' subjects+=expr)* '{' rows+=matchRow (',' rows+=matchRow)* ','? '}';
matchRow : patterns+=label (',' patterns+=label)* '=>' result=expr;
arguments : '(' values=exprs? (semicolon=SEPARATOR others=exprs)? (bar='|' conditions=exprs)? ')';
indices : '[' values=exprs ']' | ROW;
exprs : items+=expr (',' items+=expr)* ','?;

words : items+=word (',' items+=word)* ','?;
word : IDENTIFIER | BOX_KIND | FORMULA_LINK | EDGE_LINK | GOAL | 'as' | 'with' | 'on' | 'o';
