/* The filter runs on what is known of the call. Where a jump depends on a bit that is still open,
 * the run forks: once with that bit clear and once with it set. */
#include "scanner/seccomp/bpf.h"

#include "base/memory.h"

#include <string.h>

enum {
    STEP_LIMIT = 1000000,
    WORD_COUNT = sizeof(struct seccomp_data) / sizeof(uint32_t),
};

struct search {
    struct bpf_filter filter;
    action_test wanted;
    bool *hopeless; /* every way on from this instruction ends in another action */
    uint32_t value[WORD_COUNT], fixed[WORD_COUNT];
    size_t steps;
};

/* The accumulator holds some bits of one word of the call; none at first. */
struct accumulator {
    size_t word;
    uint32_t mask;
};

static bool is_comparison(uint16_t code)
{
    return code == (BPF_JMP | BPF_JEQ) || code == (BPF_JMP | BPF_JGT) ||
           code == (BPF_JMP | BPF_JGE) || code == (BPF_JMP | BPF_JSET);
}

static bool is_hopeless(const struct search *search, size_t position)
{
    return position < search->filter.count && search->hopeless[position];
}

/* Jumps only go forward, so one pass from the end settles every instruction. */
static void mark_hopeless(struct search *search)
{
    for (size_t next = search->filter.count; next > 0; next--) {
        const struct sock_filter *instruction = &search->filter.instructions[next - 1];
        bool *hopeless = &search->hopeless[next - 1];
        if (BPF_CLASS(instruction->code) == BPF_RET)
            *hopeless = BPF_RVAL(instruction->code) == BPF_K &&
                        !search->wanted(instruction->k & SECCOMP_RET_ACTION_FULL);
        else if (instruction->code == (BPF_JMP | BPF_JA))
            *hopeless = is_hopeless(search, next + instruction->k);
        else if (BPF_CLASS(instruction->code) == BPF_JMP)
            *hopeless = is_hopeless(search, next + instruction->jt) &&
                        is_hopeless(search, next + instruction->jf);
        else
            *hopeless = is_hopeless(search, next);
    }
}

/* The outcome for an accumulator with the bits of `value` set and those of `open` undecided. */
static enum tristate compare(const struct sock_filter *jump, uint32_t value, uint32_t open)
{
    uint32_t highest = value | open;
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return (value ^ jump->k) & ~open ? NO : open ? UNKNOWN : YES;
    case BPF_JGT:
        return value > jump->k ? YES : highest > jump->k ? UNKNOWN : NO;
    case BPF_JGE:
        return value >= jump->k ? YES : highest >= jump->k ? UNKNOWN : NO;
    default:
        return value & jump->k ? YES : open & jump->k ? UNKNOWN : NO;
    }
}

static enum tristate run(struct search *search, size_t position, struct accumulator accumulator);

/* Each level of recursion fixes one more of the call's 512 bits, which bounds the depth. */
static enum tristate try_both(struct search *search, size_t position,
                              struct accumulator accumulator, uint32_t open)
{
    uint32_t bit = 0x80000000U >> __builtin_clz(open);
    search->fixed[accumulator.word] |= bit;
    enum tristate found = run(search, position, accumulator);
    if (found == YES)
        return YES;
    search->value[accumulator.word] |= bit;
    found = either(found, run(search, position, accumulator));
    if (found != YES) {
        search->value[accumulator.word] &= ~bit;
        search->fixed[accumulator.word] &= ~bit;
    }
    return found;
}

static enum tristate run(struct search *search, size_t position, struct accumulator accumulator)
{
    for (; position < search->filter.count && search->steps++ < STEP_LIMIT; position++) {
        const struct sock_filter *instruction = &search->filter.instructions[position];
        uint32_t operand = instruction->k;
        if (search->hopeless[position])
            return NO;
        if (instruction->code == (BPF_RET | BPF_K))
            return YES;

        if (instruction->code == (BPF_LD | BPF_W | BPF_ABS) && operand % sizeof(uint32_t) == 0 &&
            operand < sizeof(struct seccomp_data)) {
            accumulator = (struct accumulator){operand / sizeof(uint32_t), UINT32_MAX};
        } else if (instruction->code == (BPF_ALU | BPF_AND)) {
            accumulator.mask &= operand;
        } else if (instruction->code == (BPF_JMP | BPF_JA) && operand < BPF_MAXINSNS) {
            position += operand;
        } else if (is_comparison(instruction->code)) {
            uint32_t value = search->value[accumulator.word] & accumulator.mask;
            uint32_t open = ~search->fixed[accumulator.word] & accumulator.mask;
            if (BPF_OP(instruction->code) == BPF_JSET)
                open &= operand;
            enum tristate holds = compare(instruction, value, open);
            if (holds == UNKNOWN)
                return try_both(search, position, accumulator, open);
            position += holds == YES ? instruction->jt : instruction->jf;
        } else {
            break;
        }
    }
    return UNKNOWN;
}

static enum tristate search_for(struct search search, struct partial_call *call)
{
    memcpy(search.value, &call->value, sizeof search.value);
    memcpy(search.fixed, &call->fixed, sizeof search.fixed);
    mark_hopeless(&search);
    enum tristate found = run(&search, 0, (struct accumulator){0});
    if (found == YES)
        memcpy(&call->value, search.value, sizeof search.value);
    return found;
}

enum tristate bpf_search(struct bpf_filter filter, action_test wanted, struct partial_call *call)
{
    if (filter.count > BPF_MAXINSNS)
        return UNKNOWN;
    bool hopeless[BPF_MAXINSNS];
    return search_for((struct search){filter, wanted, .hopeless = hopeless}, call);
}

/* One program, in which a filter that would return a wanted action goes on to the next. */
static struct bpf_filter chain(struct arena *arena, struct bpf_stack stack, action_test wanted)
{
    ARRAY_OF(struct sock_filter) all = {0};
    FOR_EACH (filter, stack) {
        bool is_last = filter == &stack.items[stack.count - 1];
        APPEND(arena, all, BPF_STMT(BPF_ALU | BPF_AND, 0)); /* each starts with nothing loaded */
        for (size_t i = 0; i < filter->count; i++) {
            struct sock_filter next = filter->instructions[i];
            if (!is_last && next.code == (BPF_RET | BPF_K) &&
                wanted(next.k & SECCOMP_RET_ACTION_FULL))
                next = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA,
                                                    (uint32_t)(filter->count - i - 1));
            APPEND(arena, all, next);
        }
    }
    return (struct bpf_filter){all.items, all.count};
}

enum tristate bpf_search_stack(struct bpf_stack stack, action_test wanted,
                               struct partial_call *call)
{
    if (stack.count == 1)
        return bpf_search(stack.items[0], wanted, call);
    /* One refusal settles it, even if another filter cannot be searched. */
    FOR_EACH (filter, stack) {
        struct partial_call copy = *call;
        if (bpf_search(*filter, wanted, &copy) == NO)
            return NO;
    }
    CLEANUP(arena_free) struct arena arena = {0};
    struct bpf_filter all = chain(&arena, stack, wanted);
    return search_for((struct search){all, wanted, .hopeless = arena_alloc(&arena, all.count)},
                      call);
}
