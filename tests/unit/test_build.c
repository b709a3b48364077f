#include "formats/dockerfile/dockerfile.h"
#include "formats/history.h"
#include "scanner/scan.h"
#include "tests/unit/unit.h"

#include <string.h>

#define ROWS(columns, rest) "SELECT group_concat(" columns " || '@' || line, ' ') FROM " rest
#define ACTIONS(kind) ROWS("name", "build_actions WHERE kind = '" kind "'")

static const char *ask_workload(struct arena *arena, struct workload workload, const char *sql)
{
    struct scan scan;
    struct error error;
    scan_open(&scan, arena, NULL);
    assert_int_equal(scan_declared(&scan, workload, &error), 0);
    const char *answer = snapshot_value(scan.snapshot, arena, sql);
    scan_close(&scan);
    return answer ? answer : "";
}

static const char *ask(struct arena *arena, const char *text, const char *sql)
{
    struct reading reading = {.arena = arena, .path = "Dockerfile", .text = span_of(text)};
    struct error error;
    if (dockerfile_read(&reading, &error) < 0)
        fail_msg("%s: %s", text, error.message);
    return ask_workload(arena, reading.workloads.items[0], sql);
}

/* Each case is the instructions after a FROM, and the rows that they give. */
static void check(struct arena *arena, const char *sql, const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *rows = ask(arena, arena_printf(arena, "FROM a\n%s", cases[i][0]), sql);
        if (strcmp(rows, cases[i][1]) != 0)
            fail_msg("%s\ngave \"%s\", not \"%s\"", cases[i][0], rows, cases[i][1]);
    }
}
#define CHECK(sql, cases) check(*state, sql, cases, COUNT_OF(cases))

static void a_download_that_is_run_unverified_is_found(void **state)
{
    static const char *const cases[][2] = {
        {"RUN a \\\n# b\n && curl -fsSL https://u:p@h/i?q | sudo -E bash -", "h/i@4"},
        {"ARG U=https://h/i\nRUN wget -qO- $U | tee log | sh -s -- -y", "h/i@3"},
        {"RUN sh -c \"$(curl http://h/i)\" && bash <(curl http://h/i)", "h/i@2 h/i (2)@2"},
        {"RUN [\"bash\", \"-c\", \"curl http://h/i | python3 -\"]", "h/i@2"},
        {"RUN <<A\nset -e\ncurl http://h/i |\n sh\nA", "h/i@4"},
        {"RUN curl -o /tmp/x http://h/i && sh /tmp/x", "h/i@2"},
        {"RUN wget http://h/i.sh && ./i.sh && sha256sum i.sh", "h/i.sh@2"},
        {"RUN curl http://h/i | sh\nFROM b\nONBUILD RUN curl http://h/j | sh", "h/i@2 h/j@4"},
        {"RUN wget -O i.py http://h/i; echo 0 i.py | sha256sum -c -; python i.py", ""},
        {"RUN curl http://h/i | tar xz; curl http://h/k | gpg --dearmor; curl http://h/a || sh",
         ""},
        {"RUN curl http://h/j | python3 -m json.tool; curl http://h/j | sh parse.sh", ""},
        {"RUN bash b.sh \"$(curl http://h/v)\"; echo 'curl http://h/i | sh'", ""},
    };
    CHECK(ACTIONS("unverified-install"), cases);
}

static void a_check_that_is_turned_off_is_found(void **state)
{
    static const char *const cases[][2] = {
        {"RUN curl -fsSLk http://h/i\nRUN wget --no-check-certificate http://h/i",
         "curl --insecure@2 --no-check-certificate@3"},
        {"RUN apt-get install --allow-unauthenticated b\nRUN apk add --allow-untrusted b",
         "apt --allow-unauthenticated@2 apk --allow-untrusted@3"},
        {"RUN echo deb [trusted=yes] http://h s main >l", "apt's trusted=yes@2"},
        {"COPY <<A /r.repo\ngpgcheck=0\nA", "gpgcheck=0@2"},
        {"RUN npm config set strict-ssl false\nENV NODE_TLS_REJECT_UNAUTHORIZED 0",
         "strict-ssl=false@2 NODE_TLS_REJECT_UNAUTHORIZED=0@3"},
        {"RUN curl -k -o i http://h/i && sha256sum -c sums", ""},
        {"RUN curl -okey http://h/i; sort -k 1; echo repo_gpgcheck=0 deb [trusted=yes] file:/r",
         ""},
    };
    CHECK(ACTIONS("unverified-install"), cases);
}

static void untidy_steps_are_found(void **state)
{
    static const char *const cases[][2] = {
        {"ADD b /c\nADD https://h/d.tgz /\nADD e.tar.xz /\nADD --checksum=0 https://h/f /",
         "add /c@2 add h/d.tgz@3"},
        {"RUN apt-get update\nRUN apt-get install b", "update-alone apt-get@2"},
        {"RUN apt-get update && apt-get install b\nRUN apk add b\nRUN python3 -m pip install b",
         "package-cache apt@2 package-cache apk@3 package-cache pip@4"},
        {"RUN apt-get update && apt-get install b && rm -rf /var/lib/apt/lists/*\n"
         "RUN --mount=type=cache,target=/var/lib/apt apt update; apt install b\n"
         "RUN apk add --no-cache b; dnf install b; dnf clean all\n"
         "ENV PIP_NO_CACHE_DIR=1\nRUN pip install b",
         ""},
        {"RUN apk add b\nFROM c", ""},
    };
    CHECK(ROWS("kind || ' ' || name", "build_actions"), cases);
}

static void ways_to_root_are_found_unless_a_later_step_closes_them(void **state)
{
    static const char *const cases[][2] = {
        {"ARG U=app\nRUN b \\\n && echo $U ALL=\\(root\\) NOPASSWD:ALL >/etc/sudoers.d/$U",
         "app 1@4"},
        {"RUN { echo '%sudo ALL=(ALL) NOPASSWD: /bin/sh'; } | tee -a /etc/sudoers", "%sudo 1@2"},
        {"COPY <<A /etc/sudoers.d/b\nDefaults:app !authenticate\nA", "app 1@2"},
        {"RUN sed -i 's/^%sudo.*/%sudo ALL=NOPASSWD:ALL/' /etc/sudoers", "%sudo 1@2"},
        {"RUN sed -i '/NOPASSWD/s/^# //' /etc/sudoers", "a user 1@2"},
        {"RUN sed -i '$a app ALL=NOPASSWD:ALL' /etc/sudoers", "app 1@2"},
        {"RUN echo 'app ALL=NOPASSWD: /opt/firewall.sh' >/etc/sudoers.d/b", "app ?@2"},
        {"RUN echo 'app ALL=(ALL) ALL' >>/etc/sudoers; sed -i /NOPASSWD/d /etc/sudoers", ""},
        {"RUN echo 'app ALL=(db) NOPASSWD:ALL' >>/etc/sudoers", ""},
        {"RUN echo 'app ALL=NOPASSWD:ALL' >/etc/sudoers.d/b\nRUN rm /etc/sudoers.d/*", ""},
        {"RUN chmod u+s /bin/bash /bin/ping\nCOPY --chmod=4755 b /c/",
         "/bin/bash 1@2 /bin/ping 0@2 /c/b ?@3"},
        {"RUN install -m 6755 b /c; setcap cap_net_raw+ep /bin/node", "/c ?@2 /bin/node 0@2"},
        {"RUN chmod g+s /b; chmod 2775 /c; chmod 4755 /d; chmod u-s /d", ""},
        {"RUN chmod +s /b\nRUN find / -perm /6000 -exec chmod a-s {} +", ""},
        {"RUN chmod +s /b /c /d\nRUN find / ! -name b ! -name c -exec chmod a-s {} +",
         "/b ?@2 /c ?@2"},
        {"RUN chmod +s /b /c\nRUN find / -name b -prune -o -exec chmod a-s {} +", "/b ?@2"},
        {"RUN chmod +s /b\nFROM c", ""},
    };
    CHECK(ROWS("name || ' ' || coalesce(open, '?')", "escalations"), cases);
}

static void an_empty_password_is_found_unless_a_later_step_sets_one(void **state)
{
    static const char *const cases[][2] = {
        {"RUN passwd -d b\nRUN echo c: | chpasswd\nRUN useradd -p '' d", "b@2 c@3 d@4"},
        {"RUN passwd -d b; passwd -l b; passwd -d c; echo c:$P | chpasswd; useradd -d /d d", ""},
    };
    CHECK(ROWS("name", "accounts"), cases);
}

static void a_credential_in_a_step_is_found_at_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"RUN b \\\n && echo \"//h/:_authToken=%s\" >.npmrc", "_authToken@3"},
        {"RUN npm config set //h/:_authToken %s", ":_authToken@2"},
        {"RUN curl -H 'Authorization: Bearer %s' h", "Authorization@2"},
        {"RUN git clone https://u:%s@h/r", "password in a URL@2"},
        {"RUN echo 'root:%s' | chpasswd", "chpasswd@2"},
        {"RUN docker login -u b -p %s", "-p@2"},
        {"COPY <<A /b\n[c]\napi_key = %s\nA", "api_key@4"},
        {"RUN <<A\nb\nexport API_KEY=%s\nA", "API_KEY@4"},
        {"ENV B=c \\\n API_KEY=%s\nRUN d $API_KEY\nFROM e", "API_KEY@3"},
        {"RUN --mount=type=secret,id=token,env=TOKEN TOKEN=$(cat /run/secrets/token) b", ""},
        {"ARG P\nRUN echo \"u:$P\" | chpasswd; mkdir -p %s; sshpass -e ssh -p 2222 h", ""},
        {"RUN adduser --disabled-password agent; echo PasswordAuthentication no >>c", ""},
    };
    const char *value = arena_printf(*state, "q%dZ%dk%dW", 7351, 904, 6628);
    FOR_EACH_IN_TABLE (pair, cases) {
        const char *text = (*pair)[0];
        const char *gap = strstr(text, "%s");
        if (gap)
            text = arena_printf(*state, "%.*s%s%s", (int)(gap - text), text, value, gap + 2);
        const char *const filled[][2] = {{text, (*pair)[1]}};
        CHECK(ROWS("name", "secrets"), filled);
    }
}

static void a_tag_floats_unless_it_names_a_version(void **state)
{
    static const char text[] =
        "FROM node\nFROM h:5000/node\nFROM node:lts-alpine3.20\nFROM node:bookworm\nFROM "
        "debian:sid\n"
        "FROM node:22-slim\nFROM debian:bookworm-slim\nFROM b:v1\nFROM b@sha256:0a\nFROM scratch";
    assert_string_equal(ask(*state, text,
                            "SELECT group_concat(line) FROM image_references "
                            "WHERE floating AND NOT has_digest"),
                        "1,2,3,4,5");
}

static void an_images_history_is_read_like_a_dockerfile(void **state)
{
    static const char *const history[] = {
        "/bin/sh -c #(nop) ADD file:0a1b in / ",
        "ADD rootfs.tar.xz / # buildkit",
        "RUN |1 U=https://h/i /bin/sh -c curl $U | sh # buildkit",
        "/bin/sh -c #(nop) ADD dir:0a1b in /app ",
    };
    struct workload image = {.kind = "image", .name = "image"};
    FOR_EACH_IN_TABLE (entry, history)
        APPEND(*state, image.settings, history_step(*state, *entry));
    assert_string_equal(
        ask_workload(*state, image, "SELECT group_concat(name || '@' || step) FROM build_actions"),
        "h/i@3,/app@4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_download_that_is_run_unverified_is_found),
        TEST(a_check_that_is_turned_off_is_found),
        TEST(untidy_steps_are_found),
        TEST(ways_to_root_are_found_unless_a_later_step_closes_them),
        TEST(an_empty_password_is_found_unless_a_later_step_sets_one),
        TEST(a_credential_in_a_step_is_found_at_its_line),
        TEST(a_tag_floats_unless_it_names_a_version),
        TEST(an_images_history_is_read_like_a_dockerfile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
