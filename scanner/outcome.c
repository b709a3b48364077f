#include "scanner/outcome.h"

#include "base/buffer.h"
#include "formats/credentials.h"

#include <errno.h>
#include <string.h>

enum { PATIENCE_MS = 30000, MAX_TARGETS = 2000 };
#define MAX_PIECE_SIZE (64 * MIB)

/* A piece's first byte. An empty piece is the end. */
enum piece {
    SNAPSHOT = 's',
    FAILURE = 'f',
    NOTE = 'n',
    PROGRESS = 'p',
    REPLAY = 'r',
    SIGN_OF_LIFE = '.'
};

static void send_piece(int socket, enum piece piece, struct span content)
{
    CLEANUP(buffer_free) struct buffer message = {0};
    buffer_printf(&message, "%c", piece);
    buffer_append(&message, content.data, content.size);
    child_answer(socket, (struct span){message.data, message.size}, NULL);
}

void outcome_send_snapshot(int socket, const struct snapshot *snapshot)
{
    CLEANUP(arena_free) struct arena arena = {0};
    send_piece(socket, SNAPSHOT, snapshot_pack(snapshot, &arena));
}

void outcome_send_packed(int socket, struct span snapshot)
{
    send_piece(socket, SNAPSHOT, snapshot);
}

/* A message may quote a key or a name, and a token can stand in for either. */
static const char *masked(struct arena *arena, const char *message)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    return detector_mask(detector, arena, message);
}

void outcome_send_failure(int socket, const char *name, const struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(buffer_free) struct buffer both = {0};
    name = masked(&arena, name);
    buffer_append(&both, name, strlen(name) + 1);
    buffer_printf(&both, "cannot audit '%.200s': %s", name, masked(&arena, error->message));
    send_piece(socket, FAILURE, (struct span){both.data, both.size});
}

void outcome_send_note(int socket, const char *note)
{
    CLEANUP(arena_free) struct arena arena = {0};
    send_piece(socket, NOTE, span_of(masked(&arena, note)));
}

void outcome_send_replay_mark(int socket)
{
    send_piece(socket, REPLAY, span_of(""));
}

void outcome_send_sign_of_life(int socket)
{
    send_piece(socket, SIGN_OF_LIFE, span_of(""));
}

void outcome_send_progress(int socket, const char *text)
{
    send_piece(socket, PROGRESS, span_of(text));
}

void outcome_send_end(int socket, const struct error *failure)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error shown;
    if (failure)
        error_set(&shown, "%s", masked(&arena, failure->message));
    child_answer(socket, span_of(NULL), failure ? &shown : NULL);
}

int outcome_receive(struct child *child, struct arena *arena, struct snapshot **snapshot,
                    struct outcome *outcome, struct error *error)
{
    bool was_progress = false;
    while (outcome->snapshots <= MAX_TARGETS) {
        CLEANUP(arena_free) struct arena scratch = {0};
        struct span piece;
        int result = child_receive(child, &scratch, PATIENCE_MS, MAX_PIECE_SIZE, &piece, error);
        bool is_progress = result == 0 && piece.size > 0 && *piece.data == PROGRESS;
        if (outcome->show_progress && (is_progress || was_progress))
            outcome->show_progress(is_progress ? piece.data + 1 : NULL);
        was_progress = is_progress;
        if (result < 0)
            return error->code == ETIMEDOUT ? error_set(error, "the scan took over 30 s") : -1;
        if (piece.size == 0)
            return 0;
        const char *content = piece.data + 1;
        if (*piece.data == SNAPSHOT) {
            outcome->snapshots++;
            *snapshot = snapshot_unpack((struct span){content, piece.size - 1});
            return 1;
        }
        outcome->replayed |= *piece.data == REPLAY;
        if (*piece.data == NOTE)
            APPEND(arena, outcome->notes, arena_strdup(arena, content));
        else if (*piece.data == FAILURE)
            APPEND(arena, outcome->failures,
                   {arena_strdup(arena, content), arena_strdup(arena, strchr(content, 0) + 1)});
    }
    return error_set(error, "it holds more than the limit of %d targets", MAX_TARGETS);
}
