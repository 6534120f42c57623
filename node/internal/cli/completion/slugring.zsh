#compdef slugring

_slugring() {
  local -a answer whole unfinished
  local row text description
  answer=("${(@f)$(${(Q)words[1]/#\~/$HOME} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  case $answer[1] in
  files) compset -P '--[^=]#='; _files ;;
  directories) compset -P '--[^=]#='; _files -/ ;;
  *)
    for row in "${(@)answer[2,-1]}"; do
      text=${row%%$'\t'*} description=${row#*$'\t'}
      row=${${text//\\/\\\\}//:/\\:}${description:+:$description}
      if [[ $text == *= ]]; then unfinished+=("$row"); else whole+=("$row"); fi
    done
    _describe slugring whole -- unfinished -S ''
    ;;
  esac
}

# This file may be loaded from fpath, as the function itself, or be evaluated.
if [[ $funcstack[1] == _slugring ]]; then
  _slugring "$@"
else
  compdef _slugring slugring
fi
