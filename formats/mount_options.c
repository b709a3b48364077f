#include "formats/mount_options.h"

static const struct {
    unsigned flag;
    const char *name, *set_by, *cleared_by;
} spellings[] = {
    {MOUNTED_READ_ONLY, "ro", "ro", "rw"},
    {MOUNTED_NO_EXEC, "noexec", "noexec", "exec"},
    {MOUNTED_NO_SUID, "nosuid", "nosuid", "suid"},
    {MOUNTED_NO_DEV, "nodev", "nodev", "dev"},
    {MOUNTED_SHARED, "shared", "shared rshared", "private rprivate"},
};

unsigned mount_flags_after(unsigned flags, const char *options)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings words = text_split(&arena, span_of(options), ",");
    FOR_EACH (word, words)
        FOR_EACH_IN_TABLE (spelling, spellings) {
            if (text_matches(*word, spelling->set_by))
                flags |= spelling->flag;
            if (text_matches(*word, spelling->cleared_by))
                flags &= ~spelling->flag;
        }
    return flags;
}

const char *mount_options_text(struct arena *arena, const char *type, unsigned flags)
{
    const char *text = type;
    FOR_EACH_IN_TABLE (spelling, spellings)
        if (flags & spelling->flag)
            text = arena_printf(arena, "%s,%s", text, spelling->name);
    return text;
}

enum volume_backing volume_backing_of(const char *type, const char *options)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings words = text_split(&arena, span_of(options), ",");
    if (strings_contain(words, "bind") || strings_contain(words, "rbind"))
        return BACKED_BY_BIND;
    if (text_equal(type, "tmpfs"))
        return BACKED_BY_TMPFS;
    return text_matches(type, "nfs* cifs smb* ceph glusterfs") ? BACKED_BY_SERVER : BACKED_BY_HOST;
}
