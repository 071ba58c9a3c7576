scriptencoding utf-8
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,',192-255
syntax sync minlines=200

" Where two items start at one place, the later one wins.

syntax cluster qpnExpression contains=qpnComment,qpnDoc,qpnString,qpnQuoted,qpnDirac,qpnNumber,qpnOperator,
      \qpnControl,qpnLogic,qpnCall,qpnBrackets,qpnParentheses
syntax match qpnOperator '\.\.\|[=!~<>]=\|[-+*/%^<>=~|⊗†]'
syntax match qpnCall '\<\K\k*\ze('
syntax match qpnNumber '\%(\<\d\+\%(\.\.\@!\d*\)\?\|\.\d\+\)\%([eE][-+]\?\d\+\)\?i\?'
syntax match qpnDirac '|\%([01]\|[-+]i\?\)\+[>⟩]'
syntax match qpnDirac '\%(⟨\|\%([[:alnum:]_`)\]'']\|[^\x00-\x7F⟩⊗]\)\@4<!<\)\%([01]\|[-+]i\?\)\+|'
syntax match qpnQuoted '`[^`]\+`'
syntax region qpnString start='"' skip='\\.' end='"\|$'
syntax region qpnBrackets start='\[' end='\]\|\ze;' contains=@qpnExpression
syntax region qpnParentheses start='(' end=')\|\ze;$' contains=@qpnExpression
syntax keyword qpnControl for in if then else match
syntax keyword qpnLogic and or xor not

" Statements and declarations
syntax keyword qpnKeyword import query assert discard
syntax keyword qpnStorage const fn type var
syntax match qpnKeyword '\<\%(on\|as\|with\|to\|given\|noise\|maximize\|minimize\|solve\|fit\|bound\)\ze\s\+\%(\%(then\|else\|and\|or\|xor\|in\|for\|if\)\>\)\@!\%(\k\|[`(]\)'
syntax match qpnKeyword '\<\%(pure\|classical\|nonsignalling\)\ze\s\+\%(box\|net\)\>'
syntax match qpnKeyword '\%(\%(\<for\|,\)\s*\)\@12<=\<tables\ze\s*\%([,;{]\|$\|given\>\|with\>\)'
syntax match qpnSort '\%(:\s*\)\@8<=\<\%(bit\|qubit\|qudit\|any\)\>'
syntax match qpnTilde '\~=\@!' nextgroup=qpnKind skipwhite skipempty
syntax keyword qpnKind cpt value state unitary kraus povm instrument qcpt contained

" The head of a box, net or proof
syntax cluster qpnHead contains=qpnComment,qpnDoc,qpnQuoted,qpnName,qpnParameters,qpnSequent,qpnWhere
syntax region qpnBox matchgroup=qpnStorage start='\<box\>' matchgroup=qpnOperator end='=' contains=@qpnHead
      \ nextgroup=qpnKind skipwhite skipempty
syntax region qpnNet matchgroup=qpnStorage start='\<net\>' matchgroup=NONE end='{' contains=@qpnHead
syntax region qpnProof matchgroup=qpnStorage start='\<proof\>' matchgroup=NONE end='\ze{' contains=@qpnHead
      \ nextgroup=qpnLinks
syntax match qpnName '\<\K\k*' contained
syntax region qpnParameters start='(' end=')' contained contains=qpnComment,qpnQuoted,qpnMarker
syntax keyword qpnMarker net type contained
syntax region qpnWhere matchgroup=qpnKeyword start='\<where\>' end='\ze[={]' contained
      \ contains=@qpnExpression,qpnSort,qpnLabels
syntax region qpnLabels start=':\s*{' end='}' contained contains=@qpnExpression

" An unknown box or net of a search, whose head ends at the next unknown
syntax region qpnUnknown matchgroup=qpnStorage
      \ start='\%(\%(\<\%(for\|pure\|classical\|nonsignalling\)\|,\)\s*\|^\s\+\)\@24<=\<\%(box\|net\)\>\ze\s\+\k\+\s*:'
      \ matchgroup=NONE
      \ end='\ze\%([=;]\|\%(:\s*\)\@8<!{\|,\_s*\%(\%(pure\s\+\)\?box\>\|tables\>\|\k\+\s*\%(=\|in\>\)\)\|\<\%(given\|with\)\s\)'
      \ keepend contains=@qpnHead

" Formulas
syntax cluster qpnFormula contains=qpnComment,qpnDoc,qpnQuoted,qpnPolarity,qpnConnective,qpnGroup,qpnBrackets,
      \qpnFamily,qpnClauses
syntax region qpnSequent start=':' end='\ze\%([={;]\|\<where\>\)' contained contains=@qpnFormula
syntax region qpnGroup start='(' end=')\|\ze[{;]' contained contains=@qpnFormula
syntax match qpnFamily '\<\%(tensor\|par\|comb\)\ze\s*(' contained
syntax region qpnClauses matchgroup=qpnControl start='\<for\>' matchgroup=NONE end='\ze[){;]' contained contains=@qpnExpression
syntax match qpnPolarity '[-+⁺⁻]' contained
syntax match qpnConnective '|-\|-o\>\|[*|^⊢⊗⅋⊸⊥]' contained

" Links
syntax region qpnLinks start='{' end='}' contained contains=@qpnExpression,qpnLink,qpnSequent
syntax match qpnLink '\<\%(ax\|weaken\)\ze\s*(' contained nextgroup=qpnGroup skipwhite
syntax match qpnLink '\<\%(cut\|tensor\|par\|contract\)\ze\s*(' contained
syntax keyword qpnLink conclude contained

syntax region qpnComment start='/\*' end='\*/' contains=@Spell
syntax match qpnComment '//.*' contains=@Spell
syntax match qpnDoc '////\@!.*' contains=@Spell

highlight default link qpnCall Function
highlight default link qpnComment Comment
highlight default link qpnConnective Operator
highlight default link qpnControl Conditional
highlight default link qpnDirac Constant
highlight default link qpnDoc SpecialComment
highlight default link qpnFamily qpnKeyword
highlight default link qpnKeyword Keyword
highlight default link qpnKind Type
highlight default link qpnLink Statement
highlight default link qpnLogic Keyword
highlight default link qpnMarker qpnStorage
highlight default link qpnName Function
highlight default link qpnNumber Number
highlight default link qpnOperator Operator
highlight default link qpnPolarity Special
highlight default link qpnQuoted Identifier
highlight default link qpnSort Type
highlight default link qpnStorage StorageClass
highlight default link qpnString String
highlight default link qpnTilde qpnOperator

let b:current_syntax = 'qpn'
