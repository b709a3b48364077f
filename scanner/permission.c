#include "scanner/permission.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_ACL_ENTRIES = 8191 }; /* what fits in an attribute */

static bool can_take(struct ids ids, bool may_switch, struct id_map map, uint32_t id)
{
    return ids.real == id || ids.effective == id || ids.saved == id ||
           (may_switch && id_to_inside(map, id) >= 0);
}

bool identity_can_take_uid(const struct identity *identity, uint32_t uid)
{
    return can_take(identity->uid, capability_in(identity->capabilities.permitted, CAP_SETUID),
                    identity->uid_map, uid);
}

bool identity_can_take_gid(const struct identity *identity, uint32_t gid)
{
    return can_take(identity->gid, capability_in(identity->capabilities.permitted, CAP_SETGID),
                    identity->gid_map, gid);
}

bool identity_overrides(const struct identity *identity, int capability, uint32_t owner)
{
    return capability_in(identity->capabilities.permitted, capability) &&
           id_to_inside(identity->uid_map, owner) >= 0;
}

static bool can_join(const struct identity *identity, uint32_t gid)
{
    return identity_in_group(identity, gid) || identity_can_take_gid(identity, gid);
}

/* POSIX.1e: a named user decides; else any matching group that grants; else "other", if no group
 * matched. The mask, which the mode shows as its group bits, caps the first two. */
static bool acl_grants(const struct identity *identity, const struct stat *stat,
                       const struct posix_acl_xattr_entry *entries, size_t count, unsigned wanted)
{
    bool in_a_group = false;
    for (const struct posix_acl_xattr_entry *entry = entries; entry < entries + count; entry++) {
        unsigned tag = le16toh(entry->e_tag);
        uint32_t id = tag == ACL_GROUP_OBJ ? stat->st_gid : le32toh(entry->e_id);
        bool grants = (le16toh(entry->e_perm) & stat->st_mode >> 3 & wanted) == wanted;
        if (tag == ACL_USER && id == identity->uid.filesystem)
            return grants;
        if (tag != ACL_GROUP_OBJ && tag != ACL_GROUP)
            continue;
        if (grants && can_join(identity, id))
            return true;
        in_a_group |= identity_in_group(identity, id);
    }
    return !in_a_group && (stat->st_mode & wanted) == wanted;
}

bool may_use_file(const struct identity *identity, const struct root_path *file, unsigned wanted)
{
    const struct stat *stat = &file->stat;
    bool only_looks = !(wanted & W_OK) && (S_ISDIR(stat->st_mode) || !(wanted & X_OK));
    if (identity_can_take_uid(identity, stat->st_uid) ||
        identity_overrides(identity, CAP_DAC_OVERRIDE, stat->st_uid) ||
        identity_overrides(identity, CAP_FOWNER, stat->st_uid) ||
        identity_overrides(identity, CAP_CHOWN, stat->st_uid) ||
        (only_looks && identity_overrides(identity, CAP_DAC_READ_SEARCH, stat->st_uid)))
        return true;

    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[MAX_ACL_ENTRIES];
    } acl;
    ssize_t size = root_get_attribute(file, "system.posix_acl_access", &acl, sizeof acl);
    /* The kernel passes over an ACL whose mask is empty. */
    if (size > (ssize_t)sizeof acl.header && (stat->st_mode & S_IRWXG))
        return acl_grants(identity, stat, acl.entries,
                          ((size_t)size - sizeof acl.header) / sizeof acl.entries[0], wanted);
    struct posix_acl_xattr_entry group = {htole16(ACL_GROUP_OBJ), htole16(S_IRWXO), 0};
    return acl_grants(identity, stat, &group, 1, wanted);
}

const char *obstacle_to_file(struct arena *arena, const struct identity *identity, struct root root,
                             const struct root_path *file, unsigned wanted)
{
    if (!may_use_file(identity, file, wanted))
        return file->path;
    /* By the path without links: a process may know that one too. */
    for (const char *path = file->path; !text_equal(path, "/");) {
        CLEANUP(root_path_close) struct root_path directory = ROOT_PATH_INIT;
        struct error ignored;
        path = path_dirname(arena, path);
        if (root_resolve(arena, root, path, &directory, &ignored) == 0 &&
            !may_use_file(identity, &directory, X_OK))
            return path;
    }
    return NULL;
}

bool may_reach_file(const struct identity *identity, struct root root, const struct root_path *file,
                    unsigned wanted)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return !obstacle_to_file(&arena, identity, root, file, wanted);
}

static bool is_read_only(struct arena *arena, struct root root, const char *path)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    return root_resolve(arena, root, path, &file, &ignored) < 0 ||
           (root_mount_flags(&file) & ST_RDONLY);
}

static bool may_rename_in(struct arena *arena, const struct identity *identity, struct root root,
                          const char *path, const struct root_path *file)
{
    CLEANUP(root_path_close) struct root_path directory = ROOT_PATH_INIT;
    struct error ignored;
    if (root_resolve(arena, root, path, &directory, &ignored) < 0 ||
        (root_mount_flags(&directory) & ST_RDONLY) ||
        !may_reach_file(identity, root, &directory, W_OK | X_OK))
        return false;
    /* What is read-only in a writable directory is a mount point, which cannot be renamed. */
    const char *rest = path_beneath(file->path, path);
    if (rest && is_read_only(arena, root,
                             path_join(arena, path, arena_copy(arena, rest, strcspn(rest, "/")))))
        return false;
    /* The sticky bit also lets the owner of the next part through, who can write that anyway. */
    uint32_t owner = directory.stat.st_uid;
    return !(directory.stat.st_mode & S_ISVTX) || identity_can_take_uid(identity, owner) ||
           identity_overrides(identity, CAP_FOWNER, owner);
}

const char *way_to_rewrite(struct arena *arena, const struct identity *identity, struct root root,
                           const char *path)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    if (root_resolve(arena, root, path, &file, &ignored) < 0)
        return NULL;
    if (!(root_mount_flags(&file) & ST_RDONLY) && may_reach_file(identity, root, &file, W_OK))
        return file.path;
    FOR_EACH (directory, file.searched) {
        bool made_by_engine = root.tree && text_equal(*directory, "/");
        if (!made_by_engine && may_rename_in(arena, identity, root, *directory, &file))
            return *directory;
    }
    return NULL;
}
