# Completion for jitstack. It takes commands and options from --help, so it suits any version.
# shellcheck shell=bash

_jitstack_words() {
	local program=$1 command=$2 previous=$3 word=$4
	if [[ $COMP_CWORD == 1 ]]; then
		"$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'
		return
	fi
	case $command,$previous,$word in
	*,*,-*) "$program" "$command" --help 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z-]+' ;;
	bt,-f,* | bt,--format,*) echo text jsonl ;;
	convert,-f,* | convert,--format,*) echo html svg folded jsonl script pprof firefox speedscope trace ;;
	*,--sampler,*) echo perf timer ;;
	*,--split,*) echo line tier line,tier ;;
	*,-p,* | *,--pid,* | ctl,ctl,*) (cd /proc && echo [0-9]*) ;;
	ctl,*) echo start stop status ;;
	path,*) echo jvm node ruby python gdb lldb ;;
	esac
}

_jitstack() {
	mapfile -t COMPREPLY < <(compgen -W "$(_jitstack_words "$1" "${COMP_WORDS[1]}" "$3" "$2")" -- "$2")
}

complete -o default -F _jitstack jitstack
