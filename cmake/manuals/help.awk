# Reads --help texts, each after a line "@page PROGRAM [COMMAND]", for man.awk and completions.awk.
#
# Page p of `pages` has program[p], command[p] and blocks[p] blocks. Its block b has text[p, b] and
# a kind[p, b]: usage, heading, prose, or item, which has a term[p, b] too.

function add_block(its_kind, its_term, its_text,    b) {
    b = ++blocks[pages]
    kind[pages, b] = open_kind = its_kind
    term[pages, b] = its_term
    text[pages, b] = its_text
}

function extend_block(line) {
    text[pages, blocks[pages]] = text[pages, blocks[pages]] " " line
}

# Two spaces end a term. A long option's value may have only one after it.
function add_item(line,    size, rest) {
    size = length(line)
    if (match(line, /  /))
        size = RSTART - 1
    else if (match(line, /^--[a-z-]+ [A-Z][^ ]* /))
        size = RLENGTH - 1
    rest = substr(line, size + 1)
    sub(/^ +/, "", rest)
    add_block("item", substr(line, 1, size), rest)
}

function first_word(words) {
    sub(/ .*/, "", words)
    return words
}

# A command's line in its program's list, or else the page's first sentence.
function summary(p,    parent, b, sentence) {
    parent = page_of[program[p]]
    for (b = 1; command[p] != "" && b <= blocks[parent]; b++)
        if (first_word(term[parent, b]) == command[p])
            return text[parent, b]
    for (b = 1; b < blocks[p] && kind[p, b] != "prose"; b++)
        ;
    sentence = text[p, b]
    sub(/\.( .*)?$/, "", sentence)
    return tolower(substr(sentence, 1, 1)) substr(sentence, 2)
}

{
    line = $0
    sub(/^ +/, "", line)
    indent = length($0) - length(line)
}
$1 == "@page" {
    program[++pages] = $2
    command[pages] = $3
    if ($3 == "")
        page_of[$2] = pages
}
$1 == "@page" || line == ""          { open_kind = ""; next }
sub(/^Usage: /, "", line)            { add_block("usage", "", line); next }
indent > 0 && open_kind == "usage"   { add_block("usage", "", line); next }
indent > 8                           { extend_block(line); next }
indent > 0                           { add_item(line); next }
open_kind == "" && sub(/:$/, "", line) { add_block("heading", "", line); next }
open_kind == "prose" && !/^Exit status/ { extend_block(line); next }
                                     { add_block("prose", "", line) }
