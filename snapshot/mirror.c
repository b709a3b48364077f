#include "snapshot/mirror.h"

#include <endian.h>
#include <string.h>

/* Fields of a database's header, by https://sqlite.org/fileformat.html. Each has 4 bytes. */
enum {
    PAGE_SIZE_AND_FORMAT = 16,
    CHANGE_COUNTER = 24,
    SCHEMA_COOKIE = 40,
    USER_VERSION = 60,
    VERSION_VALID_FOR = 92,
    HEADER_SIZE = 100,
};

void mirror_open(struct mirror *mirror)
{
    if (mirror->snapshot)
        return;
    mirror->snapshot = snapshot_new_as_file();
    snapshot_keep_statements(mirror->snapshot);
}

void mirror_close(struct mirror *mirror)
{
    snapshot_free(&mirror->snapshot);
    arena_free(&mirror->arena);
}

static bool has_the_same_layout(sqlite3_file *file, struct span image)
{
    char header[HEADER_SIZE];
    return image.size >= HEADER_SIZE &&
           file->pMethods->xRead(file, header, HEADER_SIZE, 0) == SQLITE_OK &&
           memcmp(header + PAGE_SIZE_AND_FORMAT, image.data + PAGE_SIZE_AND_FORMAT, 4) == 0 &&
           memcmp(header + SCHEMA_COOKIE, image.data + SCHEMA_COOKIE, 4) == 0;
}

/* As another process would write it: a new change counter makes SQLite drop the pages that it has
 * cached, and the same schema cookie lets it keep its statements. */
static bool overwrite(sqlite3_file *file, struct span image, uint32_t serial)
{
    static const int stamped[] = {CHANGE_COUNTER, VERSION_VALID_FOR, USER_VERSION};
    uint32_t stamp = htobe32(serial);
    bool written = file->pMethods->xWrite(file, image.data, (int)image.size, 0) == SQLITE_OK &&
                   file->pMethods->xTruncate(file, (sqlite3_int64)image.size) == SQLITE_OK;
    FOR_EACH_IN_TABLE (field, stamped)
        written =
            written && file->pMethods->xWrite(file, &stamp, sizeof stamp, *field) == SQLITE_OK;
    return written;
}

int mirror_show(struct mirror *mirror, const struct snapshot *snapshot, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    mirror_open(mirror);
    sqlite3 *database = snapshot_database(mirror->snapshot);
    sqlite3_file *file = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    struct span image = snapshot_pack(snapshot, &arena);
    if (!file || !has_the_same_layout(file, image))
        return error_set(error, "its facts are not in this program's tables");

    /* The making of the tables was change 1. To read the serial back proves that no page of the
     * last target is left. */
    uint32_t serial = ++mirror->shown + 1;
    sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    bool written = overwrite(file, image, serial);
    sqlite3_exec(database, "BEGIN", NULL, NULL, NULL); /* or each statement would lock it anew */
    if (!written || !text_equal(snapshot_value(mirror->snapshot, &arena, "PRAGMA user_version"),
                                arena_printf(&arena, "%u", serial)))
        return error_set(error, "its facts cannot be read");
    return 0;
}
