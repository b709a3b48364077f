/* Runs the user's own docker, podman or compose program against the testbed's engine. */
#pragma once

#include "hardening/fix/trial/testbed.h"

struct tool_call {
    const char *program; /* words with spaces between: "docker compose" */
    struct strings arguments;
    const char *directory;    /* or NULL */
    struct strings variables; /* NAME=value, beside this process's */
    struct span *output;      /* to read it; with NULL it goes to the testbed's log */
};

#define WORDS(...)                                                                                 \
    ((struct strings){(const char *[]){__VA_ARGS__},                                               \
                      sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

/* An error has the program's last words, masked. Its code is ENOENT if there is no such program. */
MUST_CHECK int tool_run(const struct testbed *testbed, struct tool_call call, struct error *error);
