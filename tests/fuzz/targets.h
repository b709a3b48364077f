/* Parsers and matchers as functions of any bytes, for libFuzzer (ci/fuzz) and for
 * tests/unit/test_fuzz.c. A target sends nothing anywhere, and aborts on a broken property.
 * Its seeds, and every input that ever broke it, are in tests/fuzz/seeds/NAME/. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <jansson.h>

/* A NUL follows `input`, as it does a file that was read. */
typedef void fuzzer(struct arena *arena, struct span input);

struct fuzz_target {
    const char *name;
    fuzzer *run;
};

/* The last has no name. */
extern const struct fuzz_target fuzz_targets[];

void fuzz_run(const struct fuzz_target *target, struct span input);

#define REQUIRE(property) ((property) ? (void)0 : fuzz_fail(#property, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *property, const char *file, int line);

/* Declares stand_in_NAME, which the linker puts in the place of NAME; see CMakeLists.txt. */
#define STAND_IN(name) __typeof__(name) stand_in_##name __asm__("__wrap_" #name)

/* A verdict holds for all the ports that it claims. */
struct firewall;
void check_firewall(const struct firewall *firewall, int family);

/* These take from the front of `input`. Past its end they give "", or zeros. */
const char *take_word(struct arena *arena, struct span *input);
const char *take_line(struct arena *arena, struct span *input);
void take_bytes(struct span *input, void *bytes, size_t size);

/* syntax.c */
fuzzer fuzz_jsonc, fuzz_toml, fuzz_yaml, fuzz_yaml_edit, fuzz_env, fuzz_shell, fuzz_sudoers;
/* configs.c */
fuzzer fuzz_compose, fuzz_dockerfile, fuzz_kubernetes, fuzz_any_config, fuzz_mcp_config;
fuzzer fuzz_policy, fuzz_seccomp_profile, fuzz_credentials;
/* stored.c */
fuzzer fuzz_report, fuzz_snapshot, fuzz_image_json, fuzz_layer;
/* kernel.c */
fuzzer fuzz_mountinfo, fuzz_firewall, fuzz_bpf;
/* wire.c */
fuzzer fuzz_http, fuzz_dns, fuzz_hosts, fuzz_mcp_events, fuzz_names;
/* Each in the file of its name. */
fuzzer fuzz_iptables, fuzz_mcp_session, fuzz_netlink, fuzz_proc, fuzz_relay, fuzz_stacking;
