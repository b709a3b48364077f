/* libproc2 tries to load libnuma, and does without. A static program must load nothing, least of
 * all from the files of the container that it audits, so the linker sends dlopen() here. */
#include <stddef.h>

void *load_nothing(const char *name, int flags);

void *load_nothing(const char *name, int flags)
{
    (void)name;
    (void)flags;
    return NULL;
}
