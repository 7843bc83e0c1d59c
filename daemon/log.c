#include "daemon/log.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

/* The journal would split a much longer line, and a pipe could interleave it with another. */
#define LINE_MAX_BYTES 4000

static const char *const priority_names[] = {
    [LOG_ERR] = "error", [LOG_WARNING] = "warning", [LOG_INFO] = "info", [LOG_DEBUG] = "debug"};

static atomic_int threshold = LOG_INFO;
static bool to_journal;

static int priority_of(GLogLevelFlags level)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        return LOG_ERR;
    if (level & G_LOG_LEVEL_WARNING)
        return LOG_WARNING;
    return level & G_LOG_LEVEL_DEBUG ? LOG_DEBUG : LOG_INFO;
}

static bool is_safe(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escaped(GString *line, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        if (line->len > LINE_MAX_BYTES) {
            g_string_append(line, "...");
            return;
        }
        gunichar character = g_utf8_get_char(at);
        if (is_safe(character))
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, "\\u%04x", character);
    }
}

static void write_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                       void *context G_GNUC_UNUSED)
{
    int priority = priority_of(level);
    if (priority > threshold)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    if (to_journal) {
        g_string_printf(line, "<%d>", priority);
    } else {
        char stamp[32];
        time_t now = time(NULL);
        struct tm parts;
        strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &parts));
        g_string_printf(line, "%s %s: ", stamp, priority_names[priority]);
    }
    append_escaped(line, message);
    g_string_append_c(line, '\n');
    fputs(line->str, stderr);
}

/* systemd names the stream that it has connected, since a child's standard error may lead elsewhere. */
static bool stderr_is_journal(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0)
        return false;
    g_autofree char *stream = g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return g_strcmp0(g_getenv("JOURNAL_STREAM"), stream) == 0;
}

void log_start(void)
{
    to_journal = stderr_is_journal();
    g_log_set_default_handler(write_line, NULL);
}

/* 0 if it is no level. */
static int priority_named(const char *name)
{
    for (int priority = LOG_WARNING; priority <= LOG_DEBUG; priority++)
        if (g_strcmp0(priority_names[priority], name) == 0)
            return priority;
    return 0;
}

bool log_is_level(const char *name)
{
    return priority_named(name) != 0;
}

void log_set_level(const char *name)
{
    threshold = priority_named(name);
}

bool log_shows_debug(void)
{
    return threshold == LOG_DEBUG;
}
