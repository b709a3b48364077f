#include "hardening/learn/subject.h"

#include "base/child.h"
#include "formats/json_values.h"
#include "formats/mcp_expand.h"
#include "hardening/verify/program.h"
#include "hardening/wrap/places.h"
#include "hardening/wrap/variables.h"

#include <unistd.h>

enum { EXPLAIN_TIMEOUT_MS = 60000 };

const char *subject_spell(struct arena *arena, const struct learn_subject *subject,
                          const char *path)
{
    const char *rest = subject->home ? path_beneath(path, subject->home) : NULL;
    if (!rest || path_depth(subject->home) == 0)
        return path;
    return *rest ? arena_printf(arena, "~/%s", rest) : "~";
}

/* As `harden wrap` would. */
static int wrap_in_memory(struct arena *arena, const struct wrap_request *request,
                          struct learn_subject *subject, struct error *error)
{
    const struct launch *launch = subject->server->launch;
    struct place place = place_of(arena, NULL, NULL);
    struct span text;
    struct mcp_config config;
    if (place_read(arena, &place, request->config, &text, error) < 0 ||
        mcp_config_read(arena, request->config, text, &config, error) < 0)
        return -1;
    subject->wrapped = (struct wrapped_command){.server = launch->name, .command = launch->command};
    APPEND(arena, subject->wrapped.configs, request->config);
    FOR_EACH (entry, config.servers) {
        struct strings notes = {0};
        if (text_equal(entry->name, launch->name) &&
            (!entry->project || text_equal(entry->project, launch->origin)))
            return declared_variables(arena, &config, entry, launch->command, request->surroundings,
                                      &subject->wrapped.variables, &notes, error);
    }
    return error_set(error, "%s changed while it was read", request->config);
}

int subject_make(struct arena *arena, const struct checklist *checklist,
                 const struct listed_server *server, const char *policy,
                 struct learn_subject *subject, struct error *error)
{
    const struct launch *launch = server->launch;
    const char *home = mcp_variable(launch->variables, "HOME");
    *subject = (struct learn_subject){
        .checklist = checklist,
        .server = server,
        .home = text_starts_with(home, "/") ? path_normalise(arena, home) : NULL,
    };
    struct wrap_places places = {
        .config = checklist->configs.items[0], .policy = policy, .has_file = true};
    struct wrap_request request;
    struct wrapped_command *wrapped = &subject->wrapped;
    if (wrap_places_resolve(arena, places, &request, error) < 0)
        return -1;
    if (names_launcher(launch->command)
            ? wrapped_command_read(arena, launch->command, wrapped, error) < 0
            : wrap_in_memory(arena, &request, subject, error) < 0)
        return -1;

    /* Any program may be called harden-run, so the entry's own is never started. */
    subject->own_launcher = wrapped->launcher;
    subject->reads_policy = !wrapped->launcher || wrapped->policy;
    wrapped->launcher = request.launcher;
    subject->policy_path = wrapped->policy && !policy ? wrapped->policy : request.policy;
    if (policy || (!subject->own_launcher && access(request.policy, F_OK) == 0)) {
        wrapped->policy = request.policy;
        wrapped->server = wrapped->server ? wrapped->server : launch->name;
    }
    return 0;
}

static struct strings joined(struct arena *arena, struct strings first, struct strings second)
{
    struct strings all = {0};
    FOR_EACH (text, first)
        APPEND(arena, all, *text);
    FOR_EACH (text, second)
        APPEND(arena, all, *text);
    return all;
}

static struct strings command_of(struct arena *arena, const struct learn_subject *subject,
                                 struct allowance more, bool explains)
{
    struct wrapped_command wrapped = subject->wrapped;
    wrapped.read = joined(arena, wrapped.read, more.read);
    wrapped.write = joined(arena, wrapped.write, more.write);
    wrapped.egress = joined(arena, wrapped.egress, more.egress);
    struct strings prefix = wrapped_command_prefix(arena, &wrapped);
    if (explains) {
        prefix.items[prefix.count - 1] = "--explain";
        APPEND(arena, prefix, "--");
    }
    return joined(arena, prefix, wrapped.command);
}

static void run_for_output(int socket, void *context)
{
    struct arena arena = {0};
    struct verify_job job = job_grace(&(struct verify_job){.arena = &arena}, EXPLAIN_TIMEOUT_MS);
    struct program program = {0};
    struct error error;
    int result = program_start(&program, &job, context, &error);
    if (result == 0)
        result = program_finish(&program, &job, &error);
    if (result == 0 && program.status != 0)
        result = error_set(&error, "%s", buffer_text(&program.errors));
    child_answer(socket, span_of(buffer_text(&program.output.text)), result < 0 ? &error : NULL);
}

int subject_explain(struct arena *arena, const struct learn_subject *subject, struct allowance more,
                    struct sandbox_plan *plan, struct error *error)
{
    const struct launch *launch = subject->server->launch;
    struct exec_spec spec = {.command = command_of(arena, subject, more, true),
                             .variables = launch->variables,
                             .directory = launch->directory};
    CLEANUP(child_stop) struct child child = {0};
    struct span output;
    if (child_start(&child, run_for_output, &spec, error) < 0 ||
        child_receive(&child, arena, EXPLAIN_TIMEOUT_MS, MAX_OUTPUT_SIZE, &output, error) < 0)
        return -1;
    json_auto_t *said = json_loadb(output.data, output.size, 0, NULL);
    if (!said)
        return error_set(error, "harden-run --explain printed no JSON");
    *plan = (struct sandbox_plan){
        .off_reason = json_copy_text(arena, said, "off_reason"),
        .backend = json_copy_text(arena, said, "backend"),
        .home = json_copy_text(arena, said, "home"),
        .read = json_copy_strings(arena, said, "read"),
        .write = json_copy_strings(arena, said, "write"),
        .hidden = json_copy_strings(arena, said, "hidden"),
        .frozen = json_copy_strings(arena, said, "frozen"),
        .variables = json_copy_strings(arena, said, "variables"),
    };
    if (plan->home)
        plan->state = path_dirname(arena, path_dirname(arena, plan->home));
    return 0;
}

int subject_try(struct arena *arena, const struct learn_subject *subject, struct allowance more,
                struct server_trial *trial, struct error *error)
{
    CLEANUP(denial_log_free) struct denial_log *log = denial_log_new(error);
    if (!log)
        return -1;
    struct onlooker onlooker = denial_log_onlooker(log);
    struct launch launch = *subject->server->launch;
    launch.command = command_of(arena, subject, more, false);
    struct listed_server server = *subject->server;
    server.launch = &launch;
    const struct checklist checklist = {.servers = {&server, 1},
                                        .secrets = subject->checklist->secrets,
                                        .timeout_ms = subject->checklist->timeout_ms,
                                        .onlooker = &onlooker};
    json_auto_t *report = verify_run(&checklist, NULL, error);
    if (!report)
        return -1;
    const json_t *outcome = json_array_get(json_at(report, "servers"), 0);
    *trial = (struct server_trial){
        .works = text_equal(json_text_at(outcome, "status"), "ok"),
        .message = json_copy_text(arena, outcome, "message"),
        .exit_status = (int)json_integer_at(outcome, "exit_status"),
        .denials = denial_log_read(arena, log),
    };
    return 0;
}
