/* Cuts the uses of a system call down to those that a seccomp profile lets through, so that a new
 * profile is never looser than an old one. */
#pragma once

#include "formats/seccomp_profile.h"

/* The calls whose arguments meet every condition. An argument that may be anything has op 0. */
struct use {
    struct scmp_arg_cmp conditions[SYSCALL_ARGUMENT_COUNT];
};

struct uses {
    struct use *items;
    size_t count;
};

struct uses uses_all(struct arena *arena);
bool uses_are_all(struct uses uses);

/* An error if what is left cannot be written as rules that only allow. */
MUST_CHECK int ceiling_cut(struct arena *arena, const struct seccomp_profile *ceiling,
                           const char *name, struct uses *uses, struct error *error);
