#include "launcher/bpf.h"

#include <endian.h>

enum { CONDITION_LENGTH = 3 };

static void emit(struct bpf_filter *filter, uint16_t code, size_t value, size_t skip_if_false)
{
    APPEND(filter->arena, *filter, {code, 0, (uint8_t)skip_if_false, (uint32_t)value});
}

static void emit_load(struct bpf_filter *filter, size_t offset)
{
    emit(filter, BPF_LD | BPF_W | BPF_ABS, offset, 0);
}

static void emit_condition(struct bpf_filter *filter, const struct call_condition *condition,
                           size_t skip_if_false)
{
    size_t low_half = BYTE_ORDER == BIG_ENDIAN ? sizeof(uint32_t) : 0;
    emit_load(filter, offsetof(struct seccomp_data, args) + condition->argument * sizeof(uint64_t) +
                          low_half);
    emit(filter, BPF_ALU | BPF_AND, condition->mask, 0);
    emit(filter, BPF_JMP | condition->comparison, condition->value, skip_if_false);
}

struct bpf_filter bpf_start(struct arena *arena)
{
    struct bpf_filter filter = {.arena = arena};
    emit_load(&filter, offsetof(struct seccomp_data, arch));
    APPEND(arena, filter, {BPF_JMP | BPF_JEQ, .jt = 1, .k = seccomp_arch_native()});
    emit(&filter, BPF_RET, SECCOMP_RET_KILL_PROCESS, 0);
    emit_load(&filter, offsetof(struct seccomp_data, nr));
    return filter;
}

/* The call's number is in the accumulator before and after. */
void bpf_add(struct bpf_filter *filter, const struct call_rule *rule)
{
    if (rule->number < 0)
        return;
    size_t count = 0;
    while (count < COUNT_OF(rule->conditions) && rule->conditions[count].mask)
        count++;
    emit(filter, BPF_JMP | BPF_JEQ, (size_t)rule->number, count * CONDITION_LENGTH + 1);
    for (size_t i = 0; i < count; i++)
        emit_condition(filter, &rule->conditions[i], (count - i - 1) * CONDITION_LENGTH + 1);
    emit(filter, BPF_RET, rule->action, 0);
    if (count > 0)
        emit_load(filter, offsetof(struct seccomp_data, nr));
}

void bpf_add_calls_after(struct bpf_filter *filter, int number, uint32_t action)
{
    emit(filter, BPF_JMP | BPF_JGT, (size_t)number, 1);
    emit(filter, BPF_RET, action, 0);
}

struct sock_fprog bpf_finish(struct bpf_filter *filter)
{
    emit(filter, BPF_RET, ALLOW, 0);
    return (struct sock_fprog){(unsigned short)filter->count, filter->items};
}
