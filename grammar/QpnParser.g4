// The syntax of .qpn. No decision looks more than two tokens ahead, and chains are loops, so parsing
// takes linear time and little stack.
//
// The compiler takes just what `file` does, less these mistakes, which it can explain better: operators and connectives
// that may not be chained or mixed; `=`, `~`, `|` and `;` outside a query form; a sort, a label, a constraint, a row of a
// `match` or an indexed formula of the wrong shape; and unknowns that do not suit their search.
parser grammar QpnParser;

options { tokenVocab = QpnLexer; }

// Blocks. src/syntax/parse.cpp follows these rules by calling the rules of their fragments one at a time,
// which bounds memory and confines a mistake to its fragment.

file : (declaration | ';')* EOF;
declaration : definition | netHead statement* '}' | proofHead link* '}' | noiseHead noiseRule* '}' | command;
command : question | forHead command* '}' | searchHead (';' | '{' command* '}');
statement
    : ';'
    | simpleStatement
    | forHead statement* '}'
    | ifHead statement* '}' ('else' ifHead statement* '}')* ('else' '{' statement* '}')?
    ;

// Texts on the command line

loneExpr : value=expr ';'? EOF;
loneNetRef : net=netRef EOF;

// Declarations

definition
    : ( 'import' (path=STRING | library=word '.' stem=word) ('as' id=word ('(' formals=words? ')')?)?
        ('with' noise=netRef)?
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
      ':' claim=sequent typings=whereClause?
    ;
parameter : ('net' | 'type')? id=word;
whereClause : 'where' items+=typing (',' items+=typing)*;
typing : ids+=word (',' ids+=word)* ':' meaning=sort;
sort
    : labels=labelSet
    | terms+=term (operators+=('..' | '+' | '-' | '*' | '/' | '%' | '^') terms+=term)*
    ;
labelSet : '{' items+=label (',' items+=label)* ','? '}';
label : id=word | STRING | ('-' | '+')? NUMBER;

// COMPARISON is `==` here.
question
    : ('query' net=netRef (':' value=expr)? | 'assert' net=netRef (':' value=expr | same=COMPARISON other=netRef)) ';'
    ;
// A fragment reads a head with the one token after it.
search : head=searchHead (';' | '{');
// `to` is for `fit`, and `:` for the other goals.
searchHead
    : GOAL net=netRef joint=(':' | 'to') objective=expr 'for' unknowns+=unknown ((',' | NEXT_UNKNOWN) unknowns+=unknown)*
      ('given' constraints+=expr (',' constraints+=expr)*)? ('with' settings+=option (',' settings+=option)*)?
    ;
unknown
    : id=word ('=' first=expr ('in' bounds=expr)? | 'in' bounds=expr)
    | 'tables'
    | 'pure'? 'box' id=word ':' claim=sequent typings=whereClause? ('=' initial=netRef)?
    | NET_CLASS? 'net' id=word ':' claim=sequent typings=whereClause?
    ;
option : id=word '=' value=expr;
netRef : id=word ('(' values=actuals? ')')?;

noiseHead : 'noise' id=word ('(' formals=words? ')')? '{';
noiseRule : (setting=option | gates+=gate (',' gates+=gate)* ('on' qubits=exprs)? ':' channel=netRef) ';';
gate : id=word ('(' formals=words? ')')?;

// Sequents. `-o` binds loosest, and `*` and `|` do not mix.

sequent : (left+=formula (',' left+=formula)*)? TURNSTILE (right+=formula (',' right+=formula)*)?;
formula : factors+=factor ((connectives+=('*' | KRON | '|' | PAR | LOLLIPOP) | connectives+='-' 'o') factors+=factor)*;
factor
    : ( atom=name polarity=('+' | '-' | POLARITY)?
      | '(' inner=formula ')'
      | family=word '(' inner=formula clauses+=clause+ ')'
      ) duals+=('^' | PERP)*
    ;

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
        | ( net=( IDENTIFIER | BOX_KIND | GOAL | NET_CLASS | 'noise' | 'pure' | 'tables' | 'given' | 'to' | 'as' | 'with'
                | 'on' | 'o'
                ) ('(' values=actuals? ')')?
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
// Every query form has this one shape, and checks for itself which parts it takes.
arguments : '(' values=actuals? (bar='|' conditions=exprs)? (semicolons+=SEPARATOR later+=group)* ')';
group : items=exprs ('|' conditions=exprs)?;
actuals : (items+=expr | sorts+=labelSet) (',' (items+=expr | sorts+=labelSet))* ','?;
indices : '[' values=exprs ']' | ROW;
exprs : items+=expr (',' items+=expr)* ','?;

words : items+=word (',' items+=word)* ','?;
word
    : IDENTIFIER | BOX_KIND | FORMULA_LINK | EDGE_LINK | GOAL | NET_CLASS | 'noise' | 'pure' | 'tables' | 'given' | 'to'
    | 'as' | 'with' | 'on' | 'o'
    ;
