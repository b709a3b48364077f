/* The HTML report: one file that asks for nothing else and is whole without its script. */
#include "reports/html/page.h"

#include "base/embedded.h"

#include <sha2.h>
#include <stdlib.h>
#include <string.h>

extern const struct embedded_file html_style[], html_script[];

static void append_base64(struct buffer *output, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? bytes[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            buffer_append(output, at + i <= size ? &digits[bits >> (18 - 6 * i) & 0x3f] : "=", 1);
    }
}

/* A browser hashes an element's text after it has turned CRLF, as of a checkout, into LF. */
static void append_allowance(struct page *page, const char *directive, const char *text)
{
    text = text_replace(page->arena, text, "\r\n", "\n");
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)text, strlen(text));
    SHA256Final(digest, &context);
    MARKUP(page->output, "; $ 'sha256-", directive);
    append_base64(page->output, digest, sizeof digest);
    MARKUP(page->output, "'");
}

static void append_head(struct page *page)
{
    MARKUP(page->output, "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
                         "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
                         "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'");
    append_allowance(page, "style-src", html_style->text);
    append_allowance(page, "script-src", html_script->text);
    MARKUP(page->output,
           "\">\n<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
           "<title>mcpaudit: $</title>\n",
           verdict_word(page->report, report_verdict(page->report)));
    buffer_printf(page->output, "<style>%s</style></head>\n", html_style->text);
}

static void append_term(struct page *page, const char *term, const char *value)
{
    if (value)
        MARKUP(page->output, "<div><dt>$</dt> <dd>$</dd></div>", term, value);
}

static void append_verdict(struct page *page)
{
    const struct report *report = page->report;
    enum verdict verdict = report_verdict(report);
    MARKUP(page->output, "<header><h1>Container audit: <span class='$'>$</span></h1><p>$.</p>",
           verdict == VERDICT_PASS ? "good" : "bad", verdict_word(report, verdict),
           report_summary(page->arena, report));
    if (report->standard && report->standard->not_covered)
        MARKUP(page->output, "<p>$. $.</p>", report->standard->title,
               report->standard->not_covered);
    MARKUP(page->output, "<dl>");
    append_term(page, "Made", report->scanned_at);
    append_term(page, "Oldest input", report->oldest_input);
    append_term(page, "Profile", report->profile);
    append_term(page, "By", "mcpaudit " MCPAUDIT_VERSION);
    MARKUP(page->output, "</dl></header>\n<nav><a href='#paths'>Exposure paths</a>"
                         "<a href='#scores'>Scores</a><a href='#access'>Access</a>"
                         "<a href='#findings'>Findings</a>");
    if (report->changes)
        MARKUP(page->output, "<a href='#changes'>Changes</a>");
    MARKUP(page->output, "<a href='#rules'>Why these matter</a></nav>\n");
}

static int compare_targets(const void *a, const void *b)
{
    const struct page_target *first = a;
    const struct page_target *second = b;
    if (first->verdict != second->verdict)
        return (int)second->verdict - (int)first->verdict;
    int order = (first->score > second->score) - (first->score < second->score);
    return order != 0 ? order : strcmp(first->label, second->label);
}

static void list_targets(struct page *page)
{
    FOR_EACH (audit, page->report->audits)
        APPEND(page->arena, page->targets,
               {audit, target_label(page->arena, &audit->origin),
                audit_verdict(page->report, audit), results_score(audit->results)});
    if (page->targets.count > 1)
        qsort(page->targets.items, page->targets.count, sizeof *page->targets.items,
              compare_targets);
}

int write_html(const struct report *report, struct buffer *output, struct error *error)
{
    (void)error;
    CLEANUP(arena_free) struct arena arena = {0};
    struct page page = {.arena = &arena, .report = report, .output = output};
    list_targets(&page);

    append_head(&page);
    MARKUP(output, "<body>");
    append_verdict(&page);
    MARKUP(output, "<main>");
    append_gaps_section(&page);
    append_paths_section(&page);
    append_scores_section(&page);
    append_access_section(&page);
    append_findings_section(&page);
    append_changes_section(&page);
    append_fix_section(&page);
    append_idle_waivers_section(&page);
    append_manual_controls_section(&page);
    append_rules_section(&page);
    buffer_printf(output, "</main>\n<script>%s</script></body></html>\n", html_script->text);
    return 0;
}
