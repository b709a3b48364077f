# Writes completions for bash, zsh and fish from what help.awk has read.
#
# Option o of options[p] has name[p, o], about[p, o] and takes[p, o], which is "" for nothing, "file",
# "text" or "word", one of choices[p, o].

# The words of a description that is only a list, such as "text (default), json or html".
function listed_words(words) {
    gsub(/ \([^)]*\)/, "", words)
    if (words !~ /^[a-z]+(, [a-z]+)* or [a-z]+$/)
        return ""
    gsub(/, | or /, " ", words)
    return words
}

function add_option(p, its_name, value, description,    o) {
    if ((p, its_name) in known)
        return
    known[p, its_name] = o = ++options[p]
    name[p, o] = its_name
    about[p, o] = description
    choices[p, o] = listed_words(description)
    if (value ~ /^[A-Z]/)
        takes[p, o] = value ~ /^(FILE|PATH)$/ ? "file" : choices[p, o] != "" ? "word" : "text"
}

# From "-f, --format FORMAT", or from a usage line. In "[--once] CONFIG" the option has no value.
function add_options(p, line, description,    words, count, i, option, value) {
    count = split(line, words, " ")
    for (i = 1; i <= count; i++) {
        if (words[i] !~ /^\[?--?[a-z]/)
            continue
        match(words[i], /-[a-z-]+/)
        option = substr(words[i], RSTART, RLENGTH)
        value = words[i] ~ /^-[a-z],$/ ? words[i + 2] : words[i] ~ /[a-z]$/ ? words[i + 1] : ""
        sub(/\]+$/, "", value)
        add_option(p, option, value, description)
    }
}

function find_options(p,    b) {
    for (b = 1; b <= blocks[p]; b++)
        if (kind[p, b] == "item")
            add_options(p, term[p, b], text[p, b])
    for (b = 1; b <= blocks[p]; b++)
        if (kind[p, b] == "usage")
            add_options(p, text[p, b], "")
}

function commands_of(p,    other, words) {
    for (other = 1; command[p] == "" && other <= pages; other++)
        if (program[other] == program[p] && other != p)
            words = words (words == "" ? "" : " ") command[other]
    return words
}

# A description's first clause, fit to stand in single quotes and in zsh's brackets.
function brief(words) {
    sub(/( \(default[: ]|;).*/, "", words)
    gsub(/[][\\$`"]/, "", words)
    gsub(/'/, "'\"'\"'", words)
    return words
}

function bash_page(p,    o, out, names) {
    for (o = 1; o <= options[p]; o++) {
        names = names (o > 1 ? " " : "") name[p, o]
        if (takes[p, o] == "word")
            out = out "        " name[p, o] ") words='" choices[p, o] "' ;;\n"
        else if (takes[p, o] == "text")
            out = out "        " name[p, o] ") compopt +o default 2>/dev/null ;;\n"
    }
    return "        case $3 in\n" out "        *) [[ $2 == -* ]] && words='" names "' || words='" \
           commands_of(p) "' ;;\n        esac\n"
}

function zsh_page(p,    o, out, action) {
    out = "        _arguments -S"
    for (o = 1; o <= options[p]; o++) {
        action = takes[p, o] == "file" ? ":file:_files" : takes[p, o] == "text" ? ":value: " : \
                 takes[p, o] == "word" ? ":value:(" choices[p, o] ")" : ""
        out = out " \\\n            '*" name[p, o] "[" brief(about[p, o]) "]" action "'"
    }
    if (commands_of(p) != "")
        return out " \\\n            '1:command:(" commands_of(p) ")'\n"
    return out " \\\n            '*:file:_files'\n"
}

function fish_page(p, start,    o, out, flag, action) {
    for (o = 1; o <= options[p]; o++) {
        flag = name[p, o] ~ /^--/ ? " -l " substr(name[p, o], 3) : " -s " substr(name[p, o], 2)
        action = takes[p, o] == "file" ? " -r" : takes[p, o] == "text" ? " -x" : \
                 takes[p, o] == "word" ? " -x -a '" choices[p, o] "'" : ""
        out = out start flag action " -d '" brief(about[p, o]) "'\n"
    }
    return out
}

function write_file(path, content) {
    printf "%s", content >(folder "/" path)
    close(folder "/" path)
}

# Page p serves as the program `called`.
function write_program(p, called,    other, bash, zsh, fish, start, handler) {
    start = "complete -c " called
    for (other = 1; command[p] == "" && other <= pages; other++) {
        if (program[other] != program[p] || other == p)
            continue
        bash = bash "    " command[other] ")\n" bash_page(other) "        ;;\n"
        zsh = zsh "    " command[other] ")\n        shift words && ((CURRENT--))\n" zsh_page(other) \
              "        ;;\n"
        fish = fish start " -n __fish_use_subcommand -f -a " command[other] " -d '" \
               brief(summary(other)) "'\n" \
               fish_page(other, start " -n '__fish_seen_subcommand_from " command[other] "'")
    }
    handler = "_" called
    gsub(/-/, "_", handler)
    write_file("bash/" called, handler "() {\n    local words= command=\n" \
        "    ((COMP_CWORD < 2)) || command=${COMP_WORDS[1]}\n    case $command in\n" bash \
        "    *)\n" bash_page(p) "        ;;\n    esac\n" \
        "    COMPREPLY=($(compgen -W \"$words\" -- \"$2\"))\n}\n" \
        "complete -o default -F " handler " " called "\n")
    write_file("zsh/_" called, "#compdef " called "\nlocal command=\n" \
        "((CURRENT < 3)) || command=$words[2]\ncase $command in\n" zsh \
        "    *)\n" zsh_page(p) "        ;;\nesac\n")
    write_file("fish/" called ".fish",
        fish fish_page(p, start (fish == "" ? "" : " -n __fish_use_subcommand")))
}

END {
    for (p = 1; p <= pages; p++)
        find_options(p)
    for (p = 1; p <= pages; p++)
        if (command[p] == "")
            write_program(p, program[p])
        else if (command[p] == "proxy")
            write_program(p, "harden-proxy")
}
