/* The ELF note by which an audit knows harden-run without running it. It tells the program from a
 * script or another program of that name, and is no signature: anyone can copy it. */
#pragma once

#include "base/text.h"

#include <elf.h>

#define LAUNCHER_NAME "harden-run"

/* Where it is put in an image or container that has none. */
#define LAUNCHER_PATH "/usr/local/bin/" LAUNCHER_NAME

/* Linkers put notes right after the program headers, so that a core dump's first page has them. */
enum { LAUNCHER_HEAD_SIZE = 4096 };

struct launcher_note {
    Elf32_Nhdr header;
    char name[12];
};

#define LAUNCHER_NOTE                                                                              \
    {                                                                                              \
        {.n_namesz = sizeof LAUNCHER_NAME, .n_type = NT_VERSION}, LAUNCHER_NAME                    \
    }

/* `start` is the beginning of a file. */
bool has_launcher_note(struct span start);
