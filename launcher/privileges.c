#include "launcher/privileges.h"

#include <errno.h>
#include <grp.h>
#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Loops go through every bit, since the kernel may know more capabilities than our headers. */
enum { CAPABILITY_BITS = 64 };

static void release_state(cap_t *state)
{
    cap_free(*state);
}

static capability_set bounding_set(void)
{
    capability_set set = 0;
    for (int number = 0; number < CAPABILITY_BITS; number++) {
        /* Only EINVAL says that there is no such capability; a refusal says nothing. */
        int result = cap_get_bound(number);
        if (result > 0 || (result < 0 && errno != EINVAL))
            set |= CAPABILITY_BIT(number);
    }
    return set;
}

static int read_permitted_set(capability_set *set, struct error *error)
{
    CLEANUP(release_state) cap_t state = cap_get_proc();
    if (!state)
        return error_errno(error, "cannot read the capabilities");
    for (int number = 0; number < CAPABILITY_BITS; number++) {
        cap_flag_value_t value = CAP_CLEAR;
        if (cap_get_flag(state, number, CAP_PERMITTED, &value) == 0 && value == CAP_SET)
            *set |= CAPABILITY_BIT(number);
    }
    return 0;
}

/* The kernel takes out of the ambient set whatever leaves either of these. */
static int set_capabilities(capability_set held, capability_set inheritable, struct error *error)
{
    CLEANUP(release_state) cap_t state = must_have(cap_init());
    for (cap_value_t number = 0; number < CAPABILITY_BITS; number++) {
        cap_flag_value_t value = capability_in(held, number) ? CAP_SET : CAP_CLEAR;
        cap_set_flag(state, CAP_PERMITTED, 1, &number, value);
        cap_set_flag(state, CAP_EFFECTIVE, 1, &number, value);
        if (capability_in(inheritable, number))
            cap_set_flag(state, CAP_INHERITABLE, 1, &number, CAP_SET);
    }
    return cap_set_proc(state) < 0 ? error_errno(error, "cannot set the capabilities") : 0;
}

static int check_held(struct arena *arena, capability_set kept, capability_set held,
                      struct error *error)
{
    for (int number = 0; number < CAPABILITY_BITS; number++)
        if (capability_in(kept & ~held, number))
            return error_set(error, "cannot keep %s, which this process does not have; %s",
                             capability_name(arena, number),
                             geteuid() == 0 ? "the container must be started with it"
                                            : "start as root, and switch with --user");
    return 0;
}

static int drop_from_bounding_set(struct arena *arena, capability_set unwanted, struct error *error)
{
    for (int number = 0; number < CAPABILITY_BITS; number++)
        if (capability_in(unwanted, number) && cap_drop_bound(number) < 0)
            return error_errno(error, "cannot drop %s from the bounding set",
                               capability_name(arena, number));
    return 0;
}

/* setgroups(2) needs SETGID even where it would change nothing. */
static bool has_other_groups(gid_t gid)
{
    gid_t group = gid;
    return getgroups(1, &group) < 0 || group != gid;
}

static int switch_user(uid_t uid, gid_t gid, struct error *error)
{
    /* Leaving uid 0 would otherwise empty the permitted set. The flag ends at exec. */
    if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 &&
        (!has_other_groups(gid) || setgroups(0, NULL) == 0) && setresgid(gid, gid, gid) == 0 &&
        setresuid(uid, uid, uid) == 0)
        return 0;
    const char *need =
        errno == EINVAL ? "both ids mapped in this user namespace" : "root with SETUID and SETGID";
    return error_errno(error, "cannot switch to %u:%u, which takes %s", uid, gid, need);
}

/* At exec the kernel hands root its bounding set, which no_new_privs cuts down to what was
 * permitted before. Anyone else keeps only the ambient set. */
static int hold_across_exec(struct arena *arena, capability_set kept, struct error *error)
{
    bool as_root = geteuid() == 0 && !(cap_get_secbits() & SECBIT_NOROOT);
    capability_set ambient = as_root ? 0 : kept;
    if (set_capabilities(kept, ambient, error) < 0)
        return -1;
    for (int number = 0; number < CAPABILITY_BITS; number++)
        if (capability_in(ambient, number) && cap_set_ambient(number, CAP_SET) < 0)
            return error_errno(error, "cannot add %s to the ambient set",
                               capability_name(arena, number));
    return 0;
}

int privileges_drop(struct arena *arena, const struct privileges *wanted,
                    capability_set *left_in_bounding_set, struct error *error)
{
    capability_set bounding = bounding_set();
    capability_set permitted = 0;
    if (read_permitted_set(&permitted, error) < 0 ||
        check_held(arena, wanted->kept, permitted & bounding, error) < 0 ||
        set_capabilities(permitted, 0, error) < 0)
        return -1;

    capability_set unwanted = bounding & ~wanted->kept;
    *left_in_bounding_set = capability_in(permitted, CAP_SETPCAP) ? 0 : unwanted;
    if (drop_from_bounding_set(arena, unwanted & ~*left_in_bounding_set, error) < 0 ||
        (wanted->switches_user && switch_user(wanted->uid, wanted->gid, error) < 0) ||
        hold_across_exec(arena, wanted->kept, error) < 0)
        return -1;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "cannot set no_new_privs");
    return 0;
}

int privileges_drop_all(struct arena *arena, struct error *error)
{
    capability_set left_in_bounding_set = 0;
    return privileges_drop(arena, &(struct privileges){0}, &left_in_bounding_set, error);
}
