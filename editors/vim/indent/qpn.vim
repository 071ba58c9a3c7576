if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal indentexpr=QpnIndent(v:lnum) indentkeys=0),0],0},o,O,!^F
let b:undo_indent = 'setlocal indentexpr< indentkeys<'

" A line without its comments, and with its strings and quoted names emptied.
function! s:Code(number) abort
  let token = '"\%(\\.\|[^"\\]\)*"\|`[^`]*`\|//.*\|/\*.\{-}\*/'
  return trim(substitute(getline(a:number), token, '\=submatch(0)[0] ==# "/" ? "" : "x"', 'g'))
endfunction

function! s:InComment(number) abort
  return synIDattr(synID(a:number, 1, 0), 'name') ==# 'qpnComment' && getline(a:number) !~# '^\s*/[/*]'
endfunction

" Reads backwards to the bracket that is open at a line. Gives that bracket's line, or 0, the bracket,
" and the last line of code before this one.
function! s:Enclosing(number) abort
  let [closed, previous] = [0, 0]
  for number in range(a:number - 1, 1, -1)
    let code = s:Code(number)
    if code ==# '' || s:InComment(number)
      continue
    endif
    let previous = previous ? previous : number
    for bracket in reverse(split(substitute(code, '[^][(){}]', '', 'g'), '\zs'))
      let closed += bracket =~# '[])}]' ? 1 : -1
      if closed < 0
        return [number, bracket, previous]
      endif
    endfor
    if closed == 0 && getline(number) =~# '^\%(import\|fn\|type\|var\|box\|net\|proof\|query\|assert\)\>'
      break
    endif
  endfor
  return [0, '{', previous]
endfunction

function! QpnIndent(number) abort
  if s:InComment(a:number)
    return -1
  endif
  let [opening, bracket, previous] = s:Enclosing(a:number)
  " A net's body is indented from `net`, even if its head runs over several lines.
  let base = opening && s:Code(opening) !~# '^where\>' ? indent(opening) : 0
  let code = s:Code(a:number)
  if code =~# '^[])}]'
    return base
  endif
  let continues = bracket ==# '{' && previous > opening && s:Code(previous) !~# (opening ? '[;,}]$' : '[;}]$')
  return base + shiftwidth() * ((opening > 0) + continues + (continues && (code =~# '^where\>' || s:Code(previous) =~# ',$')))
endfunction
