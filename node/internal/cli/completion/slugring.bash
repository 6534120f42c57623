# bash completion for slugring
_slugring() {
  # bash also splits at = and :, so join the parts that have no space between them.
  local words=() rest=${COMP_LINE:0:COMP_POINT} part
  for part in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ ${#words[@]} -eq 0 || $rest == [[:space:]]* ]]; then
      words+=("")
      rest=${rest#"${rest%%[![:space:]]*}"}
    fi
    words[${#words[@]} - 1]+=${rest:0:${#part}}
    rest=${rest:${#part}}
  done
  # bash replaces only $2, the end of the last word.
  local kept=${words[${#words[@]} - 1]%"$2"} quoted=
  [[ $kept == *[\"\'] ]] && quoted=1
  kept=${kept//[\"\'\\]/}

  words=("${words[@]//[\"\'\\]/}")
  local kind candidate
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r candidate _; do
      candidate=${candidate#"$kept"}
      if [[ $candidate != *[^[:alnum:],./:=@_-]* ]]; then
        COMPREPLY+=("$candidate")
      elif [[ -z $quoted ]]; then
        COMPREPLY+=("$(printf %q "$candidate")")
      elif [[ $candidate != *[\"\'\\\$\`!]* ]]; then
        COMPREPLY+=("$candidate")
      fi
    done
  } < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  case $kind in
  files) compopt -o default ;;
  directories) compopt -o dirnames ;;
  *) [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace ;;
  esac
}
complete -F _slugring slugring
