# Bash completion for pfwtrace. Commands and options come from its own help.

_pfwtrace_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_pfwtrace_offer_paths() {
    compopt -o filenames 2>/dev/null
    _pfwtrace_offer "$@"
}

# _pfwtrace_listed [COMMAND]: the first word of each entry in the help.
_pfwtrace_listed() {
    "${COMP_WORDS[0]/#\~/$HOME}" "$@" --help 2>/dev/null |
        sed -nE '/^Example/q; s/^ +(-[a-zA-Z], )?(--[a-z-]+).*/\2/p; s/^  ([a-z]+) .*/\1/p'
}

_pfwtrace_argument() {
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --run) _pfwtrace_offer -W 'all 1 2' ;;
    --sort) _pfwtrace_offer -W 'self total calls' ;;
    --memory) _pfwtrace_offer -W '32M 256M 1G' ;;
    --format) _pfwtrace_offer -W 'pfw raw' ;;
    --clock) _pfwtrace_offer -W 'auto counter monotonic' ;;
    --clock-sync | --notice) _pfwtrace_offer -W 'auto on off' ;;
    --temp-dir | --dir | -d | --journal) _pfwtrace_offer_paths -d ;;
    *)
        if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
            _pfwtrace_offer -W "$(_pfwtrace_listed "${COMP_WORDS[1]}")"
        elif [[ ${COMP_WORDS[1]} == run ]]; then
            _pfwtrace_offer_paths -c -f
        else
            _pfwtrace_offer_paths -f
        fi
        ;;
    esac
}

_pfwtrace() {
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _pfwtrace_offer -W "$(_pfwtrace_listed)"
    else
        _pfwtrace_argument
    fi
}

complete -F _pfwtrace pfwtrace
