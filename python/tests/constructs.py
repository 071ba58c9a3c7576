"""A short program for each construct of the language, with the numbers of its last answer in closed form."""

from math import cos, log, pi, sin, sqrt
from typing import NamedTuple

FILES = {
    "tosses.csv": "id,X,wait\n1,1,0.5\n2,1,1\n3,0,2\n4,1,4\n",
    "turn.qasm": 'OPENQASM 3; include "stdgates.inc"; input float angle0; qubit q; bit c; ry(angle0) q; c = measure q;',
    "pair.stim": "X_ERROR(0.125) 0 1\nM 0 1\nDETECTOR rec[-1] rec[-2]\nOBSERVABLE_INCLUDE(0) rec[-1]\n",
    "pair.dem": "error(0.125) D0 L0\nerror(0.25) D0\n",
}

COIN = "var X : bit;\nnet coin(p) : |- X { X = flip(p); }\n"
DATA = 'import "tosses.csv" as tosses;\n' + COIN
TURNED = "var q : qubit;\nnet turned(t) : |- q { q = ry(t, zero()); }\n"
GAME = """var K, G : bit;
var q : qubit;
net game(net Guess) : |- K * G { K = flip(1/2); q ~ state if K then |+> else |0>; G = Guess(q); }
"""
BELL = "import std.bell;\nvar X, Y, A, B : bit;\n"


class Construct(NamedTuple):
    """`net` is that of the last query, if the query needs no more than an emitted net has."""

    program: str
    wanted: list[float]
    net: str = ""


CONSTRUCTS = {
    "derivative": Construct(TURNED + "query turned(1) : derivative(E(PauliZ[q]), t);", [-sin(1)]),
    "operator": Construct(TURNED + "query turned(1) : E(2 * PauliX[q] + PauliZ[q]^2);", [2 * sin(1) + 1], "turned(1)"),
    "sensitivity": Construct(COIN + "query coin(0.25) : sensitivity(P(X = 1)^2);", [-0.5, 0.5]),
    "ranking": Construct(COIN + "query coin(0.25) : map(2; X);", [0.75, 0.25], "coin(0.25)"),
    "sample": Construct(COIN + "query coin(1) : sample(3; X);", [1, 1, 1], "coin(1)"),
    "intervention": Construct(COIN + "query coin(0.25) : P(X | do(X));", [1, 0, 0, 1], "coin(0.25)"),
    "require": Construct(
        'fn chance(x) = require(x <= 1, "too large", x);\n' + COIN + "query coin(chance(0.25)) : P(X = 1);",
        [0.25],
        "coin(chance(0.25))",
    ),
    "box search": Construct(
        GAME + "maximize game(M) : P(G == K) for pure box M : q |- G with restarts = 3 { query game(M) : P(G == K); }",
        [cos(pi / 8) ** 2],
    ),
    "constraint": Construct(COIN + "minimize coin(x) : P(X = 0) for x in [0, 1] given P(X = 1) <= 0.25;", [0.75]),
    "solve": Construct(COIN + "solve coin(x) : P(X = 1) == 0.25 for x in [0, 1] { query coin(x) : E(X); }", [0.25]),
    "records": Construct(DATA + "for r in tosses[0..3] { query coin(0.25) : logP(r); }", [log(0.75)]),
    "column": Construct(DATA + 'query coin(0.25) : sum(table(tosses, "wait")) * P(tosses[0]);', [1.875]),
    "fit": Construct(DATA + "fit coin(x) to tosses for x = 0.5 in [0, 1];", [log(27 / 256)]),
    "tables": Construct(
        DATA + "fit coin(0.5) to tosses for tables with prior = 1 { query coin(0.5) : P(X = 1); }", [2 / 3]
    ),
    "bound": Construct(
        BELL + "bound N : chsh(A, B, X, Y) for net N : |- (X -o A) * (Y -o B) with level = 1;", [sqrt(8)]
    ),
    "local bound": Construct(
        BELL
        + "bound N : chsh(A, B, X, Y) for classical net N : |- (X -o A) * (Y -o B) given E(A | X = 0, Y = 0) >= 0;",
        [2],
    ),
    "attained bound": Construct(
        GAME + "bound game(M) : P(G == K) for net M : q |- G { query game(M) : P(G == K); }", [cos(pi / 8) ** 2]
    ),
    "visibility": Construct(
        "import std.bell;\nquery pr_box(0.8) : local_visibility(A | X; B | Y);", [0.625], "pr_box(0.8)"
    ),
    "noise": Construct(
        """import std.noise;
noise device(p) { ry(t) on 0 : bit_flip(p * t); measure : readout_error(0, 0); }
import "turn.qasm" as turn(rate) with device(rate);
query turn(0.25 / pi, pi) : P(c = 1);""",
        [0.75],
        "turn(0.25 / pi, pi)",
    ),
    "noise rate": Construct(
        'import std.noise;\nimport "turn.qasm" as turn(rate) with bit_flip(rate);\n'
        "query turn(0.25, 0) : derivative(P(c = 1)^2, rate);",
        [0.5],
    ),
    "inputs": Construct('import "turn.qasm" as turn;\nquery turn([1]) : derivative(P(c = 1), inputs);', [sin(1) / 2]),
    "stim": Construct('import "pair.stim" as code;\nquery code : bayes_error(L[0] | D[0]);', [0.125], "code"),
    "dem": Construct('import "pair.dem" as code;\nquery code : P(L[0] = 1 | D[0] = 1);', [0.3], "code"),
    "indexed": Construct(
        """var X, A : bit;
net echo(n) : |- comb(X[k] -o A[k] for k in 0..n) { for i in 0..n { A[i] = not X[i]; } }
query echo(2) : P(A[1] = 1 | X[0] = 0, X[1] = 0);""",
        [1],
        "echo(2)",
    ),
    "any sort": Construct(
        """var K : 0..3;
net even(type S) : |- R where R : S { R ~ cpt [1 / dimension(R) for l in labels(R)]; }
net same : U |- V where U, V : any { V = U; }
net die : |- K { K = same(even(0..3)); }
query die : P(K = 2);""",
        [1 / 3],
        "die",
    ),
}
