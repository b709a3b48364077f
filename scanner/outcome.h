/* What the child that scans a target tells its parent, piece by piece: a folder or a file may hold
 * many targets, and one that is broken must not cost the others. */
#pragma once

#include "base/child.h"
#include "snapshot/json.h"

struct scan_failure {
    const char *name, *message;
};

struct outcome {
    size_t snapshots; /* so far */
    ARRAY_OF(struct scan_failure) failures;
    struct strings notes; /* on files that were passed over */
    bool replayed;        /* the snapshots were saved earlier, and say nothing of today's files */

    /* Optional: is given each line of progress, and NULL after the last. */
    void (*show_progress)(const char *text);
};

/* In the child. */
void outcome_send_snapshot(int socket, const struct snapshot *snapshot);
void outcome_send_packed(int socket, struct span snapshot);
void outcome_send_failure(int socket, const char *name, const struct error *error);
void outcome_send_replay_mark(int socket);
void outcome_send_note(int socket, const char *note);
/* The parent gives up after 30 s of silence. */
void outcome_send_sign_of_life(int socket);
void outcome_send_progress(int socket, const char *text);
/* `failure` is that of the whole target, or NULL. */
void outcome_send_end(int socket, const struct error *failure);

/* In the parent: 1 with the next snapshot, 0 at the end, -1 if the whole target failed. */
MUST_CHECK int outcome_receive(struct child *child, struct arena *arena, struct snapshot **snapshot,
                               struct outcome *outcome, struct error *error);
