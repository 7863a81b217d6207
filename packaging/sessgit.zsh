#compdef sessgit
_sessgit() {
	local -a found
	found=(${(f)"$(sessgit completion words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _sessgit ]]; then _sessgit "$@"; else compdef _sessgit sessgit; fi
