# Bash completion for pfwtrace.

_pfwtrace_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_pfwtrace_offer_paths() {
    compopt -o filenames 2>/dev/null
    _pfwtrace_offer "$1"
}

_pfwtrace_merge() {
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --run) _pfwtrace_offer -W 'all 1 2' ;;
    --memory) _pfwtrace_offer -W '32M 256M 1G' ;;
    --temp-dir) _pfwtrace_offer_paths -d ;;
    *)
        if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
            _pfwtrace_offer -W '--output --run --strict --memory --temp-dir --help'
        else
            _pfwtrace_offer_paths -f
        fi
        ;;
    esac
}

_pfwtrace() {
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _pfwtrace_offer -W 'merge --help --version'
    elif [[ ${COMP_WORDS[1]} == merge ]]; then
        _pfwtrace_merge
    fi
}

complete -F _pfwtrace pfwtrace
