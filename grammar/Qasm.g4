// OpenQASM 2, and the part of OpenQASM 3 that describes discrete circuits.
//
// The parser is run on one statement at a time. One token decides every choice but that of a dangling
// `else`, so that no time goes into prediction; for the same reason the precedence of operators is left to
// src/read/qasm/parse.cpp. The tokens come from src/read/qasm/lexer.cpp, which knows which words
// each version reserves, and is tested against the lexical rules below.
grammar Qasm;

statement
  : aGateCall=gateCall
  | aDirective=directive
  | aDeclaration=declaration
  | aDefinition=definition
  | aMeasurement=measurement
  | anInstruction=instruction
  | aBranch=branch
  | aSwitch=switchStatement
  | aLoop=loop
  | aBlock=block
  ;

directive : ('OPENQASM' argument=NUMBER | 'include' argument=STRING) ';' ;

declaration
  : ('qreg' | 'creg') name=NAME ('[' size=expression ']')? ';'
  | 'let' name=NAME '=' parts+=operand ('++' parts+=operand)* ';'
  | ('const' | 'output')? kind=type name=NAME ('=' value=source)? ';'
  ;

type
  : ('qubit' | 'bit' | 'bool' | 'int' | 'uint' | 'float' | 'angle' | 'duration' | 'stretch')
    ('[' size=expression ']')?
  ;

definition
  : 'gate' name=NAME ('(' (parameters+=NAME (',' parameters+=NAME)*)? ')')?
    qubits+=NAME (',' qubits+=NAME)* body=block
  ;

// An assignment starts with a name too, so it is an alternative here.
gateCall
  : modifiers+=modifier* name=NAME
    ( ('[' part=selection ']')? '=' value=source
    | ('(' (arguments+=expression (',' arguments+=expression)*)? ')')? (operands+=operand (',' operands+=operand)*)?
    ) ';'
  ;

modifier : ('inv' | 'pow' '(' amount=expression ')' | ('ctrl' | 'negctrl') ('(' amount=expression ')')?) '@' ;

source : 'measure' measured=operand | value=expression ;

measurement : 'measure' qubits=operand ('->' bits=operand)? ';' ;

instruction : ('reset' | 'barrier' | 'delay' '[' expression ']') (operands+=operand (',' operands+=operand)*)? ';' ;

branch : 'if' '(' condition=expression ')' whenTrue=statement ('else' whenFalse=statement)? ;

switchStatement : 'switch' '(' subject=expression ')' '{' cases+=switchCase* '}' ;

switchCase : ('case' values+=expression (',' values+=expression)* | 'default') body=block ;

loop : 'for' type? name=NAME 'in' ('[' values=selection ']' | set=members) body=statement ;

block : ('box' ('[' expression ']')?)? '{' statements+=statement* '}' ;

operand : name=NAME ('[' part=selection ']')? | name=PHYSICAL_QUBIT ;

// An index, `first:last`, `first:step:last`, or a set.
selection : bounds+=expression (':' bounds+=expression (':' bounds+=expression)?)? | set=members ;

members : '{' values+=expression (',' values+=expression)* '}' ;

expression
  : terms+=term
    ( operators+=( '+' | '-' | '*' | '/' | '%' | '**' | '^' | '&' | '|' | '<<' | '>>'
                 | '==' | '!=' | '<' | '<=' | '>' | '>=' | '&&' | '||' )
      terms+=term
    )*
  ;

term
  : signs+=('-' | '+' | '!' | '~')*
    ( literal=(NUMBER | DURATION | STRING)
    | name=NAME ('(' argument=expression ')' | '[' index=expression ']')?
    | cast=type '(' argument=expression ')'
    | '(' argument=expression ')'
    )
  ;

NUMBER : DECIMAL | '0' [xXoObB] [0-9a-fA-F_]+ ;
DURATION : DECIMAL ('dt' | 'ns' | 'us' | '\u00B5s' | 'ms' | 's') ;
PHYSICAL_QUBIT : '$' [0-9]+ ;
NAME : LETTER (LETTER | [0-9])* ;
STRING : '"' ~["\r\n]* '"' ;
BLANK : ([ \t\r\n\f]+ | '//' ~[\r\n]* | '/*' .*? '*/') -> skip ;

fragment DECIMAL : ([0-9] [0-9_]* ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+-]? [0-9]+)? ;
fragment LETTER : [a-zA-Z_\u0080-\u{10FFFF}] ;
