/* The credentials in env files, clients' logins, cloud and SSH keys, and mounted secrets. */
#include "scanner/secrets/findings.h"

#include "formats/credentials_files.h"
#include "formats/json_values.h"
#include "formats/policy_secrets.h"

#include <string.h>

/* Every sandbox can read these, and a program may keep its settings beside its code. */
static const char program_folders[] =
    "/usr/lib /usr/libexec /usr/share /usr/local /usr/local/lib /usr/local/libexec "
    "/usr/local/share /usr/local/lib/node_modules /usr/lib/node_modules";

/* These run in the jail. */

static json_t *parse_as(enum file_kind kind, struct arena *arena, struct span text)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    return credentials_to_json(detect_by_kind(detector, arena, kind, (struct piece){.text = text}));
}

static json_t *parse_credential_file(struct arena *arena, struct span text, struct error *error)
{
    (void)error;
    return parse_as(FILE_OF_CREDENTIALS, arena, text);
}

static json_t *parse_example_file(struct arena *arena, struct span text, struct error *error)
{
    (void)error;
    return parse_as(FILE_EXAMPLE, arena, text);
}

static json_t *parse_secret_file(struct arena *arena, struct span text, struct error *error)
{
    (void)error;
    return parse_as(FILE_SECRET, arena, text);
}

/* Right in /run/secrets, a file has the name of the variable that it replaces. */
static void add_file_secrets(struct findings *findings, const json_t *credentials,
                             struct secret like)
{
    size_t first = findings->secrets.count;
    findings_add_parsed(findings, credentials, like);
    if (!like.moved_to || findings->secrets.count != first + 1)
        return;
    struct credential *only = &findings->secrets.items[first].credential;
    if (text_equal(only->name, only->kind) || text_equal(only->kind, "secret file"))
        only->name = path_basename(like.moved_to);
}

static void search_file(struct findings *findings, const char *path, file_parser parser)
{
    struct scan *scan = findings->scan;
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error error;
    if (root_resolve(scan->arena, scan->root, path, &file, &error) < 0) {
        findings_miss(findings, "secret-files", &error);
        return;
    }
    /* A Python environment is often called .env, and a file is hidden by mounting null over it. */
    if (S_ISDIR(file.stat.st_mode) || root_is_null_device(&file) ||
        strings_contain(findings->searched, file.path))
        return;
    APPEND(scan->arena, findings->searched, file.path);
    struct secret like = {.place = PLACE_FILE, .path = file.path};
    if (text_equal(path_dirname(scan->arena, path), SECRETS_FOLDER))
        like.moved_to = path;
    /* A socket is never asked: it may answer only once. */
    if (S_ISSOCK(file.stat.st_mode)) {
        like.place = PLACE_SOCKET;
        like.credential = (struct credential){path_basename(path), "secret", "", 0};
        if (like.moved_to)
            APPEND(scan->arena, findings->secrets, like);
        return;
    }
    json_auto_t *credentials = parser_jail_parse(&scan->jail, &file, parser, &error);
    if (!credentials)
        findings_miss(findings, "secret-files", &error);
    add_file_secrets(findings, credentials, like);
}

void search_secret_file(struct findings *findings, const char *path)
{
    search_file(findings, path, parse_secret_file);
}

static void search_folder(struct findings *findings, struct folder folder, const char *patterns,
                          file_parser parser)
{
    struct strings paths = folder_match(findings, folder, patterns, "secret-files");
    FOR_EACH (path, paths)
        if (!text_matches(*path, public_files))
            search_file(findings, *path,
                        text_matches(*path, example_files) ? parse_example_file : parser);
}

static struct folder list_folder(struct findings *findings, const char *path)
{
    struct scan *scan = findings->scan;
    struct folder folder = {.path = path};
    struct error error;
    if (root_list(scan->arena, scan->root, path, &folder.names, &error) < 0)
        findings_miss(findings, "secret-files", &error);
    return folder;
}

/* A loop of links is no folder to anyone. */
static bool is_folder(const struct scan *scan, const char *path)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    return root_resolve(&scratch, scan->root, path, &file, &ignored) == 0 &&
           S_ISDIR(file.stat.st_mode) && !text_matches(file.path, "/proc /proc/* /sys /sys/*");
}

/* Only for env files: a package's other dot files are its makers' own. */
static void search_beside_programs(struct findings *findings)
{
    struct arena *arena = findings->scan->arena;
    struct strings tops = text_split(arena, span_of(program_folders), " ");
    FOR_EACH (top, tops) {
        struct folder folder = list_folder(findings, *top);
        search_folder(findings, folder, env_files, parse_credential_file);
        FOR_EACH (name, folder.names) {
            const char *below = path_join(arena, *top, *name);
            if (is_folder(findings->scan, below))
                search_folder(findings, list_folder(findings, below), env_files,
                              parse_credential_file);
        }
    }
}

void find_file_secrets(struct findings *findings)
{
    struct arena *arena = findings->scan->arena;
    struct strings folders = text_split(arena, span_of(secret_folders), " ");
    FOR_EACH (path, folders)
        search_folder(findings, list_folder(findings, *path), "* */* */*/*", parse_secret_file);
    FOR_EACH (path, findings->named_files)
        search_file(findings, *path, parse_secret_file);
    FOR_EACH (folder, findings->folders) {
        search_folder(findings, *folder, MOVED_SECRETS, parse_secret_file);
        search_folder(findings, *folder, credential_files, parse_credential_file);
    }
    search_folder(findings, list_folder(findings, "/usr/local/etc"), etc_credential_files,
                  parse_credential_file);
    search_folder(findings, list_folder(findings, "/etc"), etc_credential_files,
                  parse_credential_file);
    search_beside_programs(findings);
    FOR_EACH (server, findings->servers) {
        const char *file = server->environment_file;
        if (file && *file != '/')
            file = path_join(arena, path_dirname(arena, server->path), file);
        if (file)
            search_file(findings, file, parse_credential_file);
    }
}
