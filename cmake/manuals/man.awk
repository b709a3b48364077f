# Writes a man page for each page that help.awk has read.

function roff(words,    out, i, letter) {
    out = words ~ /^[.']/ ? "\\&" : ""
    for (i = 1; i <= length(words); i++) {
        letter = substr(words, i, 1)
        out = out (letter in escapes ? escapes[letter] : letter)
    }
    return out
}

function page_name(p) {
    return program[p] (command[p] == "" ? "" : "-" command[p])
}

function write_block(p, b, file) {
    if (kind[p, b] == "item")
        print ".TP\n\\fB" roff(term[p, b]) "\\fR\n" (text[p, b] == "" ? "\\&" : roff(text[p, b])) >file
    else if (kind[p, b] == "heading")
        print ".SS " roff(text[p, b]) >file
    else if (kind[p, b] == "usage")
        print ".PP\n\\fB" roff(text[p, b]) "\\fR" >file
    else
        print ".PP\n" roff(text[p, b]) >file
}

# The programs name each other, and a program names its commands.
function write_references(p, file,    other) {
    print ".SH SEE ALSO" >file
    for (other = 1; other <= pages; other++)
        if (other != p && (command[other] == "" || page_of[program[other]] == p))
            print ".BR " roff(page_name(other)) " (1)," >file
    print "and the manual in share/doc/mcpaudit below the prefix of the installation." >file
}

function write_page(p,    file, b) {
    file = folder "/man1/" page_name(p) ".1"
    print ".TH " roff(toupper(page_name(p))) " 1 \"\" \"mcpaudit " version "\" \"User Commands\"" >file
    print ".nh\n.ad l\n.SH NAME\n" roff(page_name(p)) " \\- " roff(summary(p)) >file
    print ".SH SYNOPSIS" >file
    for (b = 1; b <= blocks[p]; b++)
        if (kind[p, b] == "usage")
            print "\\fB" roff(text[p, b]) "\\fR\n.br" >file
    print ".SH DESCRIPTION" >file
    for (b = 1; kind[p, b] == "usage"; b++)
        ;
    for (; b <= blocks[p]; b++)
        write_block(p, b, file)
    write_references(p, file)
    close(file)
}

END {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    escapes["`"] = "\\(ga"
    escapes["\""] = "\\(dq"
    for (p = 1; p <= pages; p++)
        write_page(p)
}
