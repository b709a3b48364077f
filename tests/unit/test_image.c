#include "base/root.h"
#include "formats/image_json.h"
#include "formats/json_values.h"
#include "formats/workload.h"
#include "scanner/image/places.h"
#include "scanner/image/records.h"
#include "tests/unit/unit.h"

#include <string.h>

static const char *const paths[] = {"/a",     "/a/a",   "/a/a/a", "/a/a/b", "/a/b",
                                    "/a/b/a", "/a/b/b", "/b",     "/b/a",   "/b/b"};

/* The same files, unpacked layer by layer as the OCI image format describes it. */
struct model {
    uint32_t modes[COUNT_OF(paths)]; /* 0 for nothing */
};

static void model_remove(struct model *model, const char *path, bool itself)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (path_beneath(paths[i], path) && (itself || !text_equal(paths[i], path)))
            model->modes[i] = 0;
}

static void add(struct layers *layers, uint32_t layer, const char *path, uint32_t mode)
{
    struct error error;
    assert_int_equal(
        layers_add(layers, path, &(struct tree_file){.layer = layer, .mode = mode}, &error), 0);
}

static void add_random_layer(struct arena *arena, uint64_t *seed, struct layers *layers,
                             uint32_t layer, struct model *model)
{
    struct strings folders = {0};
    APPEND(arena, folders, "/");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *path = paths[i];
        const char *folder = path_dirname(arena, path);
        if (!strings_contain(folders, folder))
            continue;
        if (random_below(seed, 6) == 0) {
            add(layers, layer,
                path_join(arena, folder, arena_printf(arena, ".wh.%s", path_basename(path))),
                S_IFREG);
            model_remove(model, path, true);
        }
        static const uint32_t types[] = {0, 0, S_IFDIR, S_IFDIR, S_IFDIR, S_IFREG, S_IFLNK};
        uint32_t type = types[random_below(seed, COUNT_OF(types))];
        if (type == 0)
            continue;
        bool opaque = S_ISDIR(type) && random_below(seed, 5) == 0;
        if (!S_ISDIR(type) || opaque)
            model_remove(model, path, false);
        add(layers, layer, path, model->modes[i] = type | layer);
        if (opaque)
            add(layers, layer, path_join(arena, path, ".wh..wh..opq"), S_IFREG);
        if (S_ISDIR(type))
            APPEND(arena, folders, path);
    }
}

static void stacked_layers_show_what_unpacking_them_would(void **state)
{
    CLEANUP(layers_free) struct layers layers = {0};
    uint64_t seed = 1;
    for (uint32_t first = 1; first < 3000; first += 6) {
        struct tree tree = {.layers = &layers};
        struct model model = {0};
        for (uint32_t layer = first; layer < first + 6; layer++) {
            add_random_layer(*state, &seed, &layers, layer, &model);
            APPEND(*state, tree.stack, layer);
            for (size_t i = 0; i < COUNT_OF(paths); i++) {
                const struct tree_file *file = tree_find(&tree, paths[i]);
                assert_int_equal(file ? file->mode : 0, model.modes[i]);
            }
        }
    }
}

static void a_link_in_a_tree_cannot_lead_out_of_it(void **state)
{
    CLEANUP(layers_free) struct layers layers = {0};
    struct tree tree = {.layers = &layers};
    struct error error;
    APPEND(*state, tree.stack, 0);
    const struct tree_file files[] = {
        {.mode = S_IFLNK, .path = "/app/up", .link = "../../../etc"},
        {.mode = S_IFLNK, .path = "/loop", .link = "loop"},
        {.mode = S_IFREG, .uid = 7, .path = "/etc/passwd"},
    };
    FOR_EACH_IN_TABLE (file, files)
        assert_int_equal(layers_add(&layers, file->path, file, &error), 0);
    add(&layers, 0, "/forgotten", S_IFLNK);

    struct root_path found;
    struct root root = root_of_tree(&tree);
    assert_int_equal(root_resolve(*state, root, "/app/up/passwd", &found, &error), 0);
    assert_int_equal(found.stat.st_uid, 7);
    assert_int_equal(root_open_regular(&found, &error), -1);
    assert_false(root_is_absent(&error));
    assert_int_equal(root_resolve(*state, root, "/loop", &found, &error), -1);
    assert_int_equal(root_resolve(*state, root, "/forgotten/x", &found, &error), -1);
    assert_false(root_is_absent(&error));
}

static void a_place_says_what_counts_in_a_file(void **state)
{
    static const struct {
        const char *path;
        enum file_kind kind;
    } cases[] = {
        {"/.env", FILE_OF_CREDENTIALS},
        {"/app/test/.env.local", FILE_OF_CREDENTIALS},
        {"/root/.aws/sso/cache/1.json", FILE_OF_CREDENTIALS},
        {"/root/.ssh/id_rsa", FILE_OF_CREDENTIALS},
        {"/root/.ssh/id_rsa.pub", FILE_ORDINARY},
        {"/etc/profile.d/keys.sh", FILE_OF_CREDENTIALS},
        {"/run/secrets/db", FILE_SECRET},
        {"/app/secrets/main.go", FILE_ORDINARY},
        {"/app/.env.example", FILE_EXAMPLE},
        {"/app/.environment", FILE_ORDINARY},
        {"/app/node_modules/x/key.pem", FILE_LIBRARY_DATA},
        {"/app/node_modules/x/index.js", FILE_LIBRARY_CODE},
        {"/usr/lib/python3.11/test/key.pem", FILE_SAMPLE},
    };
    const struct places *places = places_new(*state);
    FOR_EACH_IN_TABLE (one, cases)
        if (place_kind(places, one->path) != one->kind)
            fail_msg("%s", one->path);
}

static struct span mangle(struct arena *arena, uint64_t *seed, struct span text)
{
    char *bytes = arena_copy(arena, text.data, text.size);
    for (uint32_t changes = random_below(seed, 4); changes > 0; changes--)
        bytes[random_below(seed, (uint32_t)text.size)] = "\"[]{}:,0\xff"[random_below(seed, 10)];
    return (struct span){bytes, text.size};
}

static void damaged_records_are_never_read_past_their_end(void **state)
{
    CLEANUP(buffer_free) struct buffer sound = {0};
    record_append(&sound, &(struct record){.path = "/a", .link = "b", .data = span_of("data")});
    record_append(&sound, &(struct record){.is.kind = RECORD_END});
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        size_t size = 1 + random_below(&seed, (uint32_t)sound.size);
        struct span records = mangle(*state, &seed, (struct span){sound.data, size});
        for (struct record record; record_next(&records, &record);)
            assert_true(strlen(record.path) + strlen(record.link) + strlen(record.data.data) <
                        size);
    }
}

static void damaged_documents_give_an_answer_or_a_line(void **state)
{
    static const char *const documents[] = {
        "[{\"Config\":\"c\",\"RepoTags\":[\"a:1\"],\"Layers\":[\"l\",[1]]}]",
        "{\"config\":{\"digest\":\"s:1\"},\"layers\":[{\"digest\":\"s:2\",\"size\":3}],"
        "\"manifests\":[{\"digest\":\"s:3\",\"platform\":{\"os\":\"linux\"}},7]}",
        "{\"config\":{\"Env\":[\"A=b\",[0]],\"Cmd\":[\"sh\"],\"Labels\":[\"x\"],\"Volumes\":[1],"
        "\"Healthcheck\":{\"Test\":[[]]}},\"rootfs\":{\"diff_ids\":[\"s:1\"]},"
        "\"history\":[{\"created_by\":\"|1 A=b /bin/sh -c make\"}]}",
    };
    uint64_t seed = 3;
    for (size_t round = 0; round < 3000; round++) {
        struct error error;
        struct span text = mangle(*state, &seed, span_of(documents[round % COUNT_OF(documents)]));
        json_auto_t *answer =
            (round % 2 ? image_config_parse : image_listing_parse)(*state, text, &error);
        assert_true(answer || text_starts_with(error.message, "line 1: "));
    }
}

static void only_what_is_no_image_is_passed_over(void **state)
{
    static const struct {
        const char *text, *list;
        size_t count;
    } cases[] = {
        {"{'manifests':[{'mediaType':'application/xml'}]}", "manifests", 0},
        {"{'manifests':[{},{'mediaType':'application/vnd.oci.image.index.v1+json'},"
         "{'mediaType':'application/vnd.docker.distribution.manifest.list.v2+json'}]}",
         "manifests", 3},
        {"{'config':{},'layers':[{'mediaType':'a+json'}]}", "images", 0},
        {"{'config':{},'layers':[{'mediaType':'a.tar'},{'mediaType':'a+json'}]}", "images", 1},
        {"{'config':{},'layers':[]}", "images", 1},
    };
    FOR_EACH_IN_TABLE (one, cases) {
        struct error error;
        struct span text = span_of(text_replace(*state, one->text, "'", "\""));
        json_auto_t *listing = image_listing_parse(*state, text, &error);
        assert_non_null(listing);
        assert_int_equal(json_array_size(json_at(listing, one->list)), one->count);
    }
}

static void an_instruction_is_shown_without_its_credentials(void **state)
{
    static const struct {
        const char *made_by, *shown;
    } cases[] = {
        {"/bin/sh -c tool --password abc run", "RUN tool --password [hidden] run"},
        {"RUN /bin/sh -c PGPASSWORD='two words' psql # buildkit", "RUN PGPASSWORD='[hidden]' psql"},
        {"/bin/sh -c useradd a && echo a:b | chpasswd", "RUN useradd a && echo ..."},
    };
    FOR_EACH_IN_TABLE (one, cases) {
        struct error error;
        const char *text = arena_printf(
            *state, "{\"rootfs\":{\"diff_ids\":[\"\"]},\"history\":[{\"created_by\":\"%s\"}]}",
            one->made_by);
        json_auto_t *config = image_config_parse(*state, span_of(text), &error);
        assert_string_equal(
            json_text_at(json_array_get(json_at(config, "layers"), 0), "instruction"), one->shown);
    }
}

static void the_user_is_the_one_that_go_would_read(void **state)
{
    static const char *const configs[] = {
        "\"User\":\"1\",\"user\":\"1\",\"User\":\"0\"",
        "\"User\":\"1\",\"U\\u017fer\":\"0\"",
    };
    FOR_EACH_IN_TABLE (members, configs) {
        struct error error;
        const char *text = arena_printf(*state, "{\"rootfs\":{},\"config\":{%s}}", *members);
        json_auto_t *config = image_config_parse(*state, span_of(text), &error);
        struct workload workload;
        assert_int_equal(workload_from_json(*state, json_at(config, "workload"), &workload, &error),
                         0);
        assert_string_equal(workload_value(&workload, SETTING_USER, NULL), "0");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stacked_layers_show_what_unpacking_them_would),
        TEST(a_link_in_a_tree_cannot_lead_out_of_it),
        TEST(a_place_says_what_counts_in_a_file),
        TEST(damaged_records_are_never_read_past_their_end),
        TEST(damaged_documents_give_an_answer_or_a_line),
        TEST(only_what_is_no_image_is_passed_over),
        TEST(an_instruction_is_shown_without_its_credentials),
        TEST(the_user_is_the_one_that_go_would_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
