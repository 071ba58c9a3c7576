// OpenQASM 2, and the part of OpenQASM 3 that describes discrete circuits.
//
// The parser is run on one statement at a time. One token decides every choice but that of a dangling
// `else`, so that no time goes into prediction; for the same reason the precedence of operators is left to
// src/read/qasm/parse.cpp. The tokens come from src/read/qasm/lexer.cpp, which knows which words
// each version reserves and skips annotations, and is tested against the lexical rules below.
grammar Qasm;

statement
  : aGateCall=gateCall
  | aDirective=directive
  | aDeclaration=declaration
  | aDefinition=definition
  | aSubroutine=subroutine
  | aMeasurement=measurement
  | anInstruction=instruction
  | aBranch=branch
  | aSwitch=switchStatement
  | aLoop=loop
  | aWhile=whileLoop
  | aJump=jump
  | aBlock=block
  | ';'
  ;

directive : ('OPENQASM' argument=NUMBER | 'include' argument=STRING) ';' | argument=PRAGMA ;

declaration
  : 'let' name=NAME '=' parts+=operand ('++' parts+=operand)* ';'
  | qualifier=('const' | 'input' | 'output')? declared=variable ('=' value=source)? ';'
  ;

// The size after the name is that of `qreg` and `creg`.
variable : kind=type name=NAME ('[' size=expression ']')? ;

type
  : ('qreg' | 'creg' | 'qubit' | 'bit' | 'bool' | 'int' | 'uint' | 'float' | 'angle' | 'duration' | 'stretch')
    ('[' size=expression ']')?
  | 'array' '[' element=type ',' (sizes=expressions | '#dim' '=' rank=expression) ']'
  ;

definition : 'gate' name=NAME heading=signature body=block | 'opaque' name=NAME heading=signature ';' ;

signature : ('(' parameters=names? ')')? qubits=names? ;

names : items+=NAME (',' items+=NAME?)* ;

subroutine
  : 'def' name=NAME '(' (parameters+=parameter (',' parameters+=parameter?)*)? ')' ('->' result=type)? body=block
  | 'extern' name=NAME '(' (access? type (',' (access? type)?)*)? ')' ('->' type)? ';'
  ;

parameter : qualifier=access? declared=variable ;

access : 'readonly' | 'mutable' | 'const' ;

// An assignment and the call of a subroutine start with a name too, so they are alternatives here.
gateCall
  : modifiers+=modifier* name=NAME ('(' arguments=expressions? ')')? parts+=brackets*
    ( operation=('=' | '+=' | '-=' | '*=' | '/=' | '%=' | '**=' | '&=' | '|=' | '^=' | '<<=' | '>>=') value=source
    | (operands+=operand (',' operands+=operand?)*)?
    ) ';'
  ;

modifier : ('inv' | 'pow' '(' amount=expression ')' | ('ctrl' | 'negctrl') ('(' amount=expression ')')?) '@' ;

source : 'measure' measured=operand | value=expression ;

measurement : 'measure' qubits=operand ('->' bits=operand)? ';' ;

instruction
  : ('reset' | 'barrier' | 'delay' '[' time=expression ']') (operands+=operand (',' operands+=operand?)*)? ';'
  ;

branch : 'if' '(' condition=expression ')' whenTrue=statement ('else' whenFalse=statement)? ;

switchStatement : 'switch' '(' subject=expression ')' '{' cases+=switchCase* '}' ;

switchCase : ('case' values=expressions | 'default') body=block ;

loop
  : 'for' kind=type? name=NAME 'in' ('[' range=selection ']' | '{' set=expressions '}' | list=operand)
    body=statement
  ;

whileLoop : 'while' '(' condition=expression ')' body=statement ;

jump : ('break' | 'continue' | 'end' | 'return' value=source?) ';' ;

block : ('box' ('[' expression ']')?)? '{' statements+=statement* '}' ;

operand : name=NAME parts+=brackets* | name=PHYSICAL_QUBIT ;

brackets : '[' items+=selection (',' items+=selection)* ']' ;

// An index, which may be a set in braces; or `first:last` or `first:step:last`, whose ends may be left out.
selection : first=expression rest=rangeEnd? | rest=rangeEnd ;

rangeEnd : ':' second=expression? (colon=':' third=expression?)? ;

expressions : items+=expression (',' items+=expression?)* ;

expression
  : terms+=term
    ( operators+=( '+' | '-' | '*' | '/' | '%' | '**' | '^' | '&' | '|' | '<<' | '>>' | '++'
                 | '==' | '!=' | '<' | '<=' | '>' | '>=' | '&&' | '||' | 'in' )
      terms+=term
    )*
  ;

term
  : signs+=('-' | '+' | '!' | '~')*
    ( literal=(NUMBER | DURATION | STRING)
    | name=NAME (call='(' arguments=expressions? ')')?
    | name=PHYSICAL_QUBIT
    | name='pow' call='(' arguments=expressions ')'
    | name='durationof' '(' timed=block ')'
    | cast=type '(' inner=expression ')'
    | '(' inner=expression ')'
    | list='{' arguments=expressions '}'
    ) parts+=brackets*
  ;

// Qiskit writes imaginary numbers as Python does.
NUMBER : DECIMAL 'j'? | '0' [xXoObB] [0-9a-fA-F_]+ ;
DURATION : DECIMAL [ \t]* ('dt' | 'ns' | 'us' | '\u00B5s' | '\u03BCs' | 'ms' | 's') ;
PHYSICAL_QUBIT : '$' [0-9]+ ;
NAME : LETTER (LETTER | [0-9])* ;
STRING : '"' ~["\r\n]* '"' | '\'' ~['\r\n]* '\'' ;
PRAGMA : '#'? 'pragma' [ \t] ~[\r\n]* ;
BLANK : ([ \t\r\n\f]+ | '//' ~[\r\n]* | '/*' .*? '*/') -> skip ;

fragment DECIMAL : ([0-9] [0-9_]* ('.' [0-9_]*)? | '.' [0-9] [0-9_]*) ([eE] [+-]? [0-9]+)? ;
fragment LETTER : [a-zA-Z_\u0080-\u{10FFFF}] ;
