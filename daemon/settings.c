#include "daemon/settings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "api/server/cors.h"
#include "daemon/config_file.h"
#include "daemon/log.h"
#include "daemon/secrets.h"
#include "daemon/setting_table.h"
#include "service/caller.h"
#include "service/embedding_client.h"
#include "service/memory_shares.h"
#include "service/remote/broker.h"

#define PREFIX "FORECASTD_"
#define TEXT_OF(settings, setting) G_STRUCT_MEMBER(char *, (settings), (setting)->offset)
#define NUMBER_OF(settings, setting) G_STRUCT_MEMBER(size_t, (settings), (setting)->offset)

static bool parse_number(const Setting *setting, const char *text, size_t *value, GError **error)
{
    static const char units[] = "KMGT";
    g_autofree char *digits = g_strdup(text);
    size_t length = strlen(digits), scale = 1;
    const char *unit =
        setting->type == BYTES && length ? strchr(units, g_ascii_toupper(digits[length - 1])) : NULL;
    if (unit) {
        scale <<= 10 * (unit - units + 1);
        digits[length - 1] = '\0';
    }
    guint64 number;
    if (g_ascii_string_to_unsigned(digits, 10, 0, setting->max / scale, &number, NULL) &&
        number * scale >= setting->min) {
        *value = number * scale;
        return true;
    }
    if (setting->type == BYTES)
        return FAIL(error, ERROR_INVALID, "%s must be a size such as 64M, of at least %zu bytes, not \"%s\"",
                    setting->name, setting->min, text);
    return FAIL(error, ERROR_INVALID, "%s must be a whole number from %zu to %zu, not \"%s\"", setting->name,
                setting->min, setting->max, text);
}

static char *variable_of(const Setting *setting)
{
    g_autofree char *upper = g_ascii_strup(setting->name, -1);
    return g_strconcat(PREFIX, g_strdelimit(upper, "-.", '_'), NULL);
}

static bool is_variable(const char *name)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        g_autofree char *variable = variable_of(setting);
        if (g_str_equal(variable, name))
            return true;
    }
    return g_str_equal(name, PREFIX "CONFIG");
}

/* Not an error: Kubernetes sets FORECASTD_PORT and others for a service of this name. */
static void warn_of_unknown_variables(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, PREFIX) && !is_variable(*name))
            g_warning("ignoring the variable %s, which is no setting; --help lists them", *name);
}

/* The text that wins for this setting; NULL if there is none. */
static char *choose(const Setting *setting, const Flags *flags, GKeyFile *file)
{
    g_autofree char *variable = variable_of(setting);
    const char *given =
        flags->values[setting - setting_table] ? flags->values[setting - setting_table] : g_getenv(variable);
    if (given)
        return g_strdup(given);
    char *value = g_key_file_get_value(file, CONFIG_GROUP, setting->name, NULL);
    return value ? g_strstrip(value) : g_strdup(setting->fallback);
}

static bool resolve_embedder(Settings *settings, GError **error)
{
    if (!settings->embedder_url)
        return !(settings->embedder_model || settings->embedder_key || settings->embedder_key_file) ||
               FAIL(error, ERROR_INVALID, "embedder.model and embedder.key need embedder.url");
    if (settings->embedder_model && !g_utf8_validate(settings->embedder_model, -1, NULL))
        return FAIL(error, ERROR_INVALID, "embedder.model must be UTF-8");
    g_autofree char *given = settings->embedder_url;
    settings->embedder_url = embedding_url_complete(given, error);
    return settings->embedder_url && secrets_load_embedder_key(settings, error);
}

static bool resolve_for_daemon(Settings *settings, GError **error)
{
    return secrets_load_tokens(settings, error) && secrets_load_tls(settings, error) &&
           resolve_embedder(settings, error);
}

static bool resolve_for_worker(Settings *settings, GError **error)
{
    if (!settings->nats)
        return FAIL(error, ERROR_INVALID, "a worker needs the daemon's queue: add --nats nats://HOST:4222");
    g_autoptr(GUri) uri = caller_parse_url("daemon-url", settings->daemon_url, error);
    if (!uri)
        return false;
    if (g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return FAIL(error, ERROR_INVALID, "daemon-url must not have a query");
    g_free(settings->daemon_url);
    settings->daemon_url = g_uri_to_string(uri);
    if (g_str_has_suffix(settings->daemon_url, "/"))
        settings->daemon_url[strlen(settings->daemon_url) - 1] = '\0';
    if (settings->daemon_ca && access(settings->daemon_ca, R_OK) != 0)
        return FAIL(error, ERROR_INVALID, "cannot read daemon-ca: %s", g_strerror(errno));
    return secrets_load_worker_token(settings, error);
}

static bool read_table(Settings *settings, const Flags *flags, GKeyFile *file, GError **error)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        g_autofree char *text = choose(setting, flags, file);
        /* Most likely a variable that a script failed to fill, so the default would be a surprise. */
        if (text && !*text)
            return FAIL(error, ERROR_INVALID, "%s is empty; give it a value or leave it out", setting->name);
        if (setting->type == TEXT)
            TEXT_OF(settings, setting) = g_steal_pointer(&text);
        else if (text && !parse_number(setting, text, &NUMBER_OF(settings, setting), error))
            return false;
    }
    return true;
}

static bool check_texts(const Settings *settings, GError **error)
{
    if (!log_is_level(settings->log_level))
        return FAIL(error, ERROR_INVALID, "log-level must be warning, info or debug, not \"%s\"",
                    settings->log_level);
    if (settings->nats && !broker_check_urls(settings->nats, error))
        return false;
    g_auto(GStrv) origins = settings->cors_origins ? cors_origins_parse(settings->cors_origins, error) : NULL;
    return origins || !settings->cors_origins;
}

static char *default_data_dir(void)
{
    const char *state = g_getenv("STATE_DIRECTORY");
    return state ? g_strdup(state) : g_build_filename(g_get_user_data_dir(), "forecastd", NULL);
}

Settings *settings_load(const Flags *flags, GError **error)
{
    warn_of_unknown_variables();
    const char *path = flags->config ? flags->config : g_getenv(PREFIX "CONFIG");
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (path && !config_file_read(file, path, error))
        return NULL;

    g_autoptr(Settings) settings = g_new0(Settings, 1);
    settings->max_body = memory_share(SHARE_BODY);
    settings->max_uploads = settings->max_replies = memory_share(SHARE_UPLOADS);
    settings->cache_size = memory_share(SHARE_CACHE);
    if (!read_table(settings, flags, file, error) || !check_texts(settings, error) ||
        !(flags->command == COMMAND_WORK ? resolve_for_worker : resolve_for_daemon)(settings, error))
        return NULL;
    if (!settings->data_dir)
        settings->data_dir = default_data_dir();
    return g_steal_pointer(&settings);
}

void settings_free(Settings *settings)
{
    if (!settings)
        return;
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (setting->type == TEXT)
            g_free(TEXT_OF(settings, setting));
    g_clear_pointer(&settings->tokens, tokens_unref);
    g_clear_pointer(&settings->tls_identity, tls_identity_unref);
    g_free(settings);
}

void settings_warn_of_restart(const Settings *at_start, const Settings *now)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        bool differs = setting->type == TEXT
                           ? g_strcmp0(TEXT_OF(at_start, setting), TEXT_OF(now, setting)) != 0
                           : NUMBER_OF(at_start, setting) != NUMBER_OF(now, setting);
        if (differs && setting->traits & AT_START)
            g_warning("the change of %s takes a restart", setting->name);
    }
    if (!at_start->tls_identity != !now->tls_identity)
        g_warning("turning TLS on or off takes a restart");
}
