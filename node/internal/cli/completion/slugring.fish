# fish completion for slugring
function __slugring_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l last (commandline --current-token --cut-at-cursor | string unescape)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program __complete $words[2..] "$last" 2>/dev/null)
    set -l flag (string match --regex -- '^--[^=]*=' "$last")
    set -l path (string replace --regex -- '^--[^=]*=' '' "$last")
    switch "$answer[1]"
        case files
            string join \n -- "$flag"(__fish_complete_path "$path")
        case directories
            string join \n -- "$flag"(__fish_complete_directories "$path")
        case '*'
            string join \n -- $answer[2..]
    end
end
complete --command slugring --no-files --arguments '(__slugring_complete)'
