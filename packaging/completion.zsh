#compdef jitstack
# It takes commands and options from --help, so it suits any version.

local -a choices
local end_of_options=${words[(i)--]}

if (( CURRENT == 2 )); then
	choices=(${(f)"$($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) */\1:/p')"})
	_describe command choices
elif [[ $words[2] == record ]] && (( end_of_options < CURRENT )); then
	shift end_of_options words
	(( CURRENT -= end_of_options ))
	_normal
else
	case $words[2],$words[CURRENT-1],$PREFIX in
	*,*,-*) compadd -- $($words[1] $words[2] --help 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z-]+') ;;
	bt,(-f|--format),*) compadd text jsonl ;;
	convert,(-f|--format),*) compadd html svg folded jsonl script pprof firefox speedscope trace ;;
	*,--sampler,*) compadd perf timer ;;
	*,--split,*) compadd line tier line,tier ;;
	*,(-p|--pid),* | ctl,ctl,*) _pids ;;
	ctl,*) compadd start stop status ;;
	path,*) compadd jvm node ruby python gdb lldb ;;
	*) _files ;;
	esac
fi
