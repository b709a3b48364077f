/* Which files hold credentials, and how much a find means in each kind of file. */
#pragma once

#include "formats/credentials.h"

/* Where --fix puts values, beneath a home. */
#define MOVED_SECRETS ".local/state/mcpaudit/secrets/*/*"

/* Space-separated patterns. */
extern const char credential_files[];     /* below any folder */
extern const char env_files[];            /* the commonest of those */
extern const char etc_credential_files[]; /* below /etc and /usr/local/etc */
extern const char secret_folders[];       /* every file in these is a secret */
extern const char example_files[];        /* for whole paths, as is the next */
extern const char public_files[];

/* Each kind counts what those before it do. */
enum file_kind {
    FILE_SAMPLE,       /* a test, a manual or a program's binary: tokens that look generated */
    FILE_LIBRARY_CODE, /* of an installed package: any provider's token */
    FILE_LIBRARY_DATA, /* private keys too */
    FILE_ORDINARY,     /* JSON Web Tokens and passwords in URLs too */
    FILE_SCRIPT,       /* `export NAME=VALUE` too */

    /* These are searched for NAME=VALUE as well, which is a hundred times slower. */
    FILE_EXAMPLE, /* .env.example: only to name the shapes */
    FILE_OF_CREDENTIALS,
    FILE_SECRET, /* is one, whatever it looks like */
};

/* A file, or a part of one. What starts within a margin is left to the part before or after. */
struct piece {
    struct span text;
    size_t left_margin, right_margin;
};

/* Lines count from the piece's start. */
struct credentials detect_by_kind(struct detector *detector, struct arena *arena,
                                  enum file_kind kind, struct piece piece);
