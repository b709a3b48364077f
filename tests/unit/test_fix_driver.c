#include "base/child.h"
#include "base/confine.h"
#include "hardening/fix/patients.h"
#include "hardening/fix/preview.h"
#include "hardening/fix/wire.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A fixer that makes the one splice in the patient's detail. */
static int edit_as_told(struct arena *arena, const struct patient *patient, struct edits *edits,
                        struct error *error)
{
    (void)error;
    APPEND(arena, *edits,
           {.path = patient->path, .before = patient->text, .splices = {patient->detail, 1}});
    return 0;
}

static const struct fixer obedient_fixer = {.edit = edit_as_told};

static struct patient patient_with(struct arena *arena, const char *path, const char *text,
                                   struct splice splice)
{
    struct patient patient = {
        path, span_of(text), .fixer = &obedient_fixer,
        .detail = memcpy(arena_alloc(arena, sizeof splice), &splice, sizeof splice)};
    APPEND(arena, patient.repairs, {"limits", .summary = "Limit it", .chosen = true});
    return patient;
}

static void edits_of_one_file_are_joined_and_a_clash_costs_only_the_later(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    struct patient patients[] = {
        patient_with(&arena, "a.txt", "abcd", (struct splice){0, 2, "X"}),
        patient_with(&arena, "./a.txt", "abcd", (struct splice){0, 2, "X"}),
        patient_with(&arena, "a.txt", "abcd", (struct splice){1, 3, "Y"}),
        patient_with(&arena, "a.txt", "abcd", (struct splice){4, 4, "Z"}),
        patient_with(&arena, "missing/../../a.txt", "abcd", (struct splice){4, 4, "Z"}),
        patient_with(&arena, ".git/config", "abcd", (struct splice){4, 4, "Z"}),
    };
    struct edits edits = patients_edit_each(&arena, &(struct fix_job){.request.dry_run = true},
                                            (struct patients){patients, COUNT_OF(patients)});
    struct span result;
    struct error error;
    assert_int_equal(edits.count, 1);
    assert_int_equal(
        splices_apply(&arena, edits.items->before, edits.items->splices, &result, &error), 0);
    assert_string_equal(result.data, "XcdZ");
    assert_false(patients[2].repairs.items->chosen);
    assert_non_null(strstr(patients[2].repairs.items->obstacle, "changes a.txt too"));
    assert_non_null(strstr(patients[4].repairs.items->obstacle, "outside of what was named"));
    assert_non_null(strstr(patients[5].repairs.items->obstacle, "outside of what was named"));
}

static size_t replacements_shown(const char *text, struct splice splice)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct previewer previewer = {.mask = {&arena, .detector = detector}};
    struct patient patient = patient_with(&arena, "a.txt", text, splice);
    struct repair_record record = {0};
    preview_repair(&previewer, &patient, patient.repairs.items, &record);
    return record.replacements.count;
}

static void an_edit_that_copies_or_removes_a_secret_is_not_shown(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    const char *value = arena_printf(&arena, "Zq%xw7Kp%xVb", 0x93a1c, 0x5e07d);
    const char *text = arena_printf(&arena, "a: b\nDB_PASSWORD: %s\n", value);
    assert_int_equal(replacements_shown(text, (struct splice){3, 4, "c"}), 1);
    assert_int_equal(replacements_shown(text, (struct splice){3, 4, value}), 0);
    assert_int_equal(replacements_shown(text, (struct splice){5, strlen(text), ""}), 0);
}

static void an_answer_arrives_escaped_and_one_cut_short_is_an_error(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(buffer_free) struct buffer packed = {0};
    struct fix_answer sent = {0};
    struct edits edits = {0};
    APPEND(&arena, sent.account.repairs, {.target = "a\033b", .remedy = "limits"});
    APPEND(&arena, edits, {EDIT_SECRET, "a", .before = {"\xff\0", 2}});
    wire_pack(&packed, &sent, &edits);
    for (size_t size = 0; size <= packed.size; size++) {
        struct fix_answer got = {0};
        struct edits got_edits = {0};
        struct error error;
        int result =
            wire_unpack(&arena, (struct span){packed.data, size}, &got, &got_edits, &error);
        assert_int_equal(result, size == packed.size ? 0 : -1);
        if (result < 0)
            continue;
        assert_string_equal(got.account.repairs.items->target, "a\\x1bb");
        assert_memory_equal(got_edits.items->before.data, "\xff\0", 2);
    }
}

static char outcome_of(long result)
{
    if (result >= 0)
        return '+';
    return errno == EPERM ? '-' : '?';
}

static void try_calls(int channel, void *context)
{
    const char *path = context;
    struct error error;
    if (confine_to_reading(channel, &error) < 0)
        return;
    char outcomes[] = {outcome_of(open(path, O_RDONLY)),
                       outcome_of(open(path, O_WRONLY)),
                       outcome_of(open(path, O_RDONLY | O_TRUNC)),
                       outcome_of(open(path, O_RDONLY | O_CREAT, 0600)),
                       outcome_of(socket(AF_UNIX, SOCK_STREAM, 0)),
                       outcome_of(execl(path, path, NULL)),
                       outcome_of(unlink(path))};
    child_answer(channel, (struct span){outcomes, sizeof outcomes}, NULL);
}

static void a_fixer_can_read_and_nothing_else(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(child_stop) struct child child = {0};
    char path[] = "planted.XXXXXX";
    close(mkstemp(path));
    struct error error;
    struct span answer = {0};
    assert_int_equal(child_start(&child, try_calls, path, &error), 0);
    assert_int_equal(child_receive(&child, &arena, 60000, KIB, &answer, &error), 0);
    assert_string_equal(answer.data, "+------");
}

int main(void)
{
    char folder[] = "/run/fix.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) < 0)
        return 1;
    const struct CMUnitTest tests[] = {
        TEST(edits_of_one_file_are_joined_and_a_clash_costs_only_the_later),
        TEST(an_edit_that_copies_or_removes_a_secret_is_not_shown),
        TEST(an_answer_arrives_escaped_and_one_cut_short_is_an_error),
        TEST(a_fixer_can_read_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
