# Completes fccd's commands, flags and choices from its own help, and otherwise file names.
_fccd() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} path=() help commands each offers
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do
        help=$("${COMP_WORDS[0]}" "${path[@]}" --help 2>/dev/null)
        commands=$(sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\+\).*/\1/p' <<<"$help")
        grep -qxF -- "$each" <<<"$commands" && [[ -n $each ]] || break
        path+=("$each")
    done
    if [[ $word == -* ]]; then
        offers=$(sed -n 's/^.\{10\}\(--[a-z0-9-]\+\).*/\1/p' <<<"$help")
    elif [[ $before == --* ]]; then
        offers=$(awk -v flag="$before" '$1 == flag && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }' <<<"$help")
    elif ((${#path[@]} == COMP_CWORD - 1)); then
        offers=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}
complete -o default -F _fccd fccd
