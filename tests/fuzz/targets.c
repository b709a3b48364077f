#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct fuzz_target fuzz_targets[] = {
    {"any_config", fuzz_any_config},
    {"bpf", fuzz_bpf},
    {"compose", fuzz_compose},
    {"credentials", fuzz_credentials},
    {"dns", fuzz_dns},
    {"dockerfile", fuzz_dockerfile},
    {"env", fuzz_env},
    {"firewall", fuzz_firewall},
    {"hosts", fuzz_hosts},
    {"http", fuzz_http},
    {"image_json", fuzz_image_json},
    {"iptables", fuzz_iptables},
    {"jsonc", fuzz_jsonc},
    {"kubernetes", fuzz_kubernetes},
    {"layer", fuzz_layer},
    {"mcp_config", fuzz_mcp_config},
    {"mcp_events", fuzz_mcp_events},
    {"mcp_session", fuzz_mcp_session},
    {"mountinfo", fuzz_mountinfo},
    {"names", fuzz_names},
    {"netlink", fuzz_netlink},
    {"policy", fuzz_policy},
    {"proc", fuzz_proc},
    {"relay", fuzz_relay},
    {"report", fuzz_report},
    {"seccomp_profile", fuzz_seccomp_profile},
    {"shell", fuzz_shell},
    {"snapshot", fuzz_snapshot},
    {"stacking", fuzz_stacking},
    {"sudoers", fuzz_sudoers},
    {"toml", fuzz_toml},
    {"yaml", fuzz_yaml},
    {"yaml_edit", fuzz_yaml_edit},
    {NULL, NULL},
};

void fuzz_run(const struct fuzz_target *target, struct span input)
{
    CLEANUP(arena_free) struct arena arena = {0};
    target->run(&arena, (struct span){arena_copy(&arena, input.data, input.size), input.size});
}

void fuzz_fail(const char *property, const char *file, int line)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, property);
    abort();
}

static const char *take_until(struct arena *arena, struct span *input, char mark)
{
    const char *end = memchr(input->data, mark, input->size);
    size_t size = end ? (size_t)(end - input->data) + 1 : input->size;
    const char *piece = arena_copy(arena, input->data, size - (end != NULL));
    *input = (struct span){input->data + size, input->size - size};
    return piece;
}

const char *take_word(struct arena *arena, struct span *input)
{
    return take_until(arena, input, ' ');
}

const char *take_line(struct arena *arena, struct span *input)
{
    return take_until(arena, input, '\n');
}

void take_bytes(struct span *input, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    size = size < input->size ? size : input->size;
    memcpy(bytes, input->data, size);
    *input = (struct span){input->data + size, input->size - size};
}
