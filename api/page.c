/* Serves the web page, whose files in api/ui/ are built into the binary. They need no token. */
#include "api/page.h"

#include <string.h>

#include "api/embed.h"
#include "api/endpoints.h"
#include "api/server/reply.h"

/* clang-format off */
#define PAGE_FILES(FILE) \
    FILE(accuracy, js) FILE(address, js) FILE(api, js) FILE(axes, js) FILE(chart, css) \
    FILE(chart, js) FILE(content, css) FILE(controls, css) FILE(curl, js) FILE(datasets, js) \
    FILE(dom, js) FILE(drawing, js) FILE(explanation, js) FILE(fan, js) FILE(file, js) \
    FILE(forecast, js) FILE(graph, js) FILE(headline, js) FILE(icon, svg) FILE(jobs, js) \
    FILE(keep, js) FILE(layers, js) FILE(main, js) FILE(model, js) FILE(models, js) \
    FILE(outcomes, js) FILE(page, css) FILE(parameters, js) FILE(picker, js) FILE(report, js) \
    FILE(series, js) FILE(token, js) FILE(versions, js) FILE(widgets, js) FILE(words, js)
/* clang-format on */

#define MEDIA_OF_css "text/css; charset=utf-8"
#define MEDIA_OF_js "text/javascript; charset=utf-8"
#define MEDIA_OF_svg "image/svg+xml"

#define EMBED(stem, suffix) EMBED_TEXT(page_##stem##_##suffix, "api/ui/" #stem "." #suffix);
PAGE_FILES(EMBED)
EMBED(index, html)

#define DESCRIBE(stem, suffix) {#stem "." #suffix, MEDIA_OF_##suffix, page_##stem##_##suffix},
static const struct {
    const char *name, *media_type, *text;
} files[] = {PAGE_FILES(DESCRIBE)};

/* Only the daemon's own files run, only the daemon is called, and no string can be made into markup. */
#define POLICY \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

static bool reply_page_file(Request *request, const char *media_type, const char *text)
{
    reply_header(request, "Content-Security-Policy", POLICY);
    /* After an upgrade, no old module may run beside the new ones. */
    reply_header(request, "Cache-Control", "no-cache");
    return reply_bytes(request, 200, media_type, g_bytes_new_static(text, strlen(text)));
}

/* Browsers name HTML first. */
bool page_is_wanted(const Request *request)
{
    const char *accepted = request_header(request, "Accept");
    return accepted && g_str_has_prefix(accepted, "text/html");
}

bool page_reply(Request *request)
{
    return reply_page_file(request, "text/html; charset=utf-8", page_index_html);
}

static bool get_page_file(Request *request, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_equal(files[i].name, request_name(request)))
            return reply_page_file(request, files[i].media_type, files[i].text);
    return FAIL(error, ERROR_NOT_FOUND, "the web page has no file \"%s\"", request_name(request));
}

const Endpoint page_file_get_endpoint = {.handle = get_page_file, .lane = LANE_LOOP};
