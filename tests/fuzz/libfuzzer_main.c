/* libFuzzer's way in. FUZZ_TARGET names the target. */
#include "tests/fuzz/targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fuzz_target *target = fuzz_targets;
    const char *name = getenv("FUZZ_TARGET");
    while (target->name && !text_equal(target->name, name))
        target++;
    REQUIRE(target->name);
    fuzz_run(target, (struct span){(const char *)data, size});
    return 0;
}
