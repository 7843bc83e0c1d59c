#include "daemon/settings.h"

#include <string.h>

#include "api/cors.h"
#include "daemon/log.h"
#include "daemon/secrets.h"
#include "service/memory_shares.h"
#include "service/service.h"
#include "storage/store.h"

#define GROUP "forecastd"
#define PREFIX "FORECASTD_"
#define MOST_BYTES ((size_t)1 << 50)

typedef enum { TEXT, COUNT, BYTES } Type;
enum {
    AT_START = 1 << 0 /* a reload cannot change it */,
    SECRET = 1 << 1 /* no flag: anyone can read those */
};

typedef struct {
    const char *name;
    size_t offset;
    Type type;
    unsigned traits;
    const char *placeholder;
    const char *fallback; /* NULL leaves NULL or 0, and the help says what that means */
    size_t min, max;
    const char *help;
} Setting;

#define AT(field) offsetof(Settings, field)

static const Setting table[] = {
    {"listen", AT(listen), TEXT, AT_START, "HOST:PORT", "127.0.0.1:8642", 0, 0,
     "Address to serve; any but loopback needs a token"},
    {"data-dir", AT(data_dir), TEXT, AT_START, "DIR", NULL, 0, 0,
     "Where the database is kept (default: systemd's state directory, or ~/.local/share/forecastd)"},
    {"token", AT(token), TEXT, SECRET, "TEXT", NULL, 0, 0, "Bearer token that allows every call"},
    {"token-file", AT(token_file), TEXT, 0, "FILE", NULL, 0, 0,
     "File of write tokens, one on each line (default: systemd's credential token)"},
    {"read-token", AT(read_token), TEXT, SECRET, "TEXT", NULL, 0, 0,
     "Bearer token that allows only reading and forecasting"},
    {"read-token-file", AT(read_token_file), TEXT, 0, "FILE", NULL, 0, 0,
     "File of read tokens, one on each line (default: systemd's credential read-token)"},
    {"tls-certificate", AT(tls_certificate), TEXT, 0, "FILE", NULL, 0, 0,
     "Serve HTTPS with this chain in PEM (default: systemd's credential tls-certificate)"},
    {"tls-key", AT(tls_key), TEXT, 0, "FILE", NULL, 0, 0,
     "That certificate's private key in PEM (default: systemd's credential tls-key)"},
    {"cors-origins", AT(cors_origins), TEXT, 0, "ORIGINS", NULL, 0, 0,
     "Origins whose web pages may call, such as https://app.example.com, with commas (default: none)"},
    {"log-level", AT(log_level), TEXT, 0, "LEVEL", "info", 0, 0,
     "warning, info, or debug to log each request"},
    {"max-body", AT(max_body), BYTES, 0, "SIZE", NULL, 1 << 10, MOST_BYTES,
     "Largest request body, also once decompressed (default: 1/8 of memory, up to 256M)"},
    {"max-uploads", AT(max_uploads), BYTES, 0, "SIZE", NULL, 1 << 10, MOST_BYTES,
     "Most memory for all request bodies together (default: 1/8 of memory, up to 512M)"},
    {"max-replies", AT(max_replies), BYTES, 0, "SIZE", NULL, 1 << 10, MOST_BYTES,
     "Most memory for replies that clients have yet to read (default: as for max-uploads)"},
    {"request-memory", AT(request_memory), BYTES, 0, "SIZE", NULL, 1 << 20, MOST_BYTES,
     "Memory for reading tables, computing forecasts and holding replies (default: 1/4 of memory)"},
    {"max-connections", AT(max_connections), COUNT, AT_START, "N", "4096", 1, 1000000,
     "Most open connections; idle ones give way to new ones"},
    {"idle-timeout", AT(idle_timeout), COUNT, AT_START, "SECONDS", "60", 1, 86400,
     "Close a connection whose client is silent for this long, or this far behind min-rate"},
    {"min-rate", AT(min_rate), BYTES, 0, "SIZE", "1K", 1, MOST_BYTES,
     "Least that a client must send of a body, or read of a reply, in a second on average"},
    {"cache-size", AT(cache_size), BYTES, 0, "SIZE", NULL, 0, MOST_BYTES,
     "Memory for rendered forecasts (default: 1/32 of memory, up to 64M)"},
    {"threads", AT(threads), COUNT, AT_START, "N", NULL, 1, 1024, "Cores for training (default: all)"},
    {"max-jobs", AT(max_jobs), COUNT, 0, "N", G_STRINGIFY(SERVICE_MOST_JOBS), 1, 1000000,
     "Most jobs that wait or run; requests for more are refused"},
    {"job-memory", AT(job_memory), BYTES, 0, "SIZE", NULL, 1, MOST_BYTES,
     "Memory for running jobs (default: half of RAM, or of the cgroup's limit)"},
    {"registry-size", AT(registry_size), BYTES, 0, "SIZE", NULL, 1, MOST_BYTES,
     "Memory for loaded versions (default: 1/16 of RAM, or of the cgroup's limit)"},
    {"ledger-size", AT(ledger_size), BYTES, 0, "SIZE", G_STRINGIFY(SERVICE_LEDGER_MEGABYTES) "M", 1,
     MOST_BYTES, "Disk for the past forecasts that are scored, of all models together"},
    {"versions-kept", AT(versions_kept), COUNT, 0, "N", G_STRINGIFY(SERVICE_VERSIONS_KEPT), 1, 1000000,
     "Newest versions kept of each model; the active one always stays"},
    {"jobs-kept", AT(jobs_kept), COUNT, 0, "N", G_STRINGIFY(SERVICE_JOBS_KEPT), 1, 1000000,
     "Finished jobs kept of each model"},
    {"disk-reserve", AT(disk_reserve), BYTES, AT_START, "SIZE", "64M", 1, MOST_BYTES,
     "Free disk space below which new data is refused"},
    {"max-database", AT(max_database), BYTES, AT_START, "SIZE", NULL, 1 << 20, MOST_BYTES,
     "Size of the database at which new data is refused (default: no limit)"},
    {"max-series", AT(max_series), COUNT, AT_START, "N", G_STRINGIFY(STORE_MOST_SERIES), 1, 1000000000,
     "Most series in each dataset, not counting those that have ended"},
    {"embedder.url", AT(embedder_url), TEXT, AT_START, "URL", NULL, 0, 0,
     "OpenAI-compatible server that embeds text (default: the built-in embedder)"},
    {"embedder.model", AT(embedder_model), TEXT, AT_START, "NAME", NULL, 0, 0,
     "Model to ask that server for; with a new name, stored text is embedded again"},
    {"embedder.key", AT(embedder_key), TEXT, AT_START | SECRET, "TEXT", NULL, 0, 0, "That server's API key"},
    {"embedder.key-file", AT(embedder_key_file), TEXT, AT_START, "FILE", NULL, 0, 0,
     "File that holds the API key (default: systemd's credential embedder.key)"},
    {"embedder.timeout", AT(embedder_timeout), COUNT, AT_START, "SECONDS", "60", 1, 3600,
     "Longest wait for one reply of that server"},
};

#define SETTING_COUNT G_N_ELEMENTS(table)
#define TEXT_OF(settings, setting) G_STRUCT_MEMBER(char *, (settings), (setting)->offset)
#define NUMBER_OF(settings, setting) G_STRUCT_MEMBER(size_t, (settings), (setting)->offset)

static char *help_of(const Setting *setting)
{
    return setting->fallback ? g_strdup_printf("%s (default: %s)", setting->help, setting->fallback)
                             : g_strdup(setting->help);
}

bool flags_parse(char **arguments, Flags *flags, GError **error)
{
    gboolean help = false, version = false, sample = false;
    *flags = (Flags){.values = g_new0(char *, SETTING_COUNT)};
    const GOptionEntry commands[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &flags->config, "Read settings from this file", "FILE"},
        {"sample-config", 0, 0, G_OPTION_ARG_NONE, &sample, "Print a configuration file", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Print this help", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    GOptionEntry entries[SETTING_COUNT + 1] = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (table[i].traits & SECRET)
            continue;
        /* As file names, values are taken as they are, whatever the locale. */
        entries[helps->len] = (GOptionEntry){
            table[i].name,       0, 0, G_OPTION_ARG_FILENAME, &flags->values[i], help_of(&table[i]),
            table[i].placeholder};
        g_ptr_array_add(helps, (char *)entries[helps->len].description);
    }
    g_autoptr(GOptionContext) context = g_option_context_new("- serve probabilistic forecasts over HTTP");
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_description(
        context,
        "Each setting is also a variable, such as FORECASTD_DATA_DIR, and a key of the configuration\n"
        "file. Flags override variables, which override the file. FORECASTD_TOKEN,\n"
        "FORECASTD_READ_TOKEN and FORECASTD_EMBEDDER_KEY give those secrets themselves.\n"
        "A SIZE is in bytes, or ends in K, M, G or T.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, commands, NULL);

    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!g_option_context_parse_strv(context, &rest, error)) {
        /* GLib quotes the whole of --token=SECRET. */
        if (error)
            (*error)->message[strcspn((*error)->message, "=")] = '\0';
        return false;
    }
    if (g_strv_length(rest) > 1)
        return FAIL(error, ERROR_INVALID, "unexpected argument \"%s\"", rest[1]);
    flags->command = help      ? COMMAND_HELP
                     : version ? COMMAND_VERSION
                     : sample  ? COMMAND_SAMPLE_CONFIG
                               : COMMAND_SERVE;
    if (help)
        flags->help = g_option_context_get_help(context, true, NULL);
    return true;
}

void flags_clear(Flags *flags)
{
    for (size_t i = 0; flags->values && i < SETTING_COUNT; i++)
        g_free(flags->values[i]);
    g_free(flags->values);
    g_free(flags->config);
    g_free(flags->help);
    *flags = (Flags){0};
}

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

static bool is_setting(const char *name)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (g_str_equal(table[i].name, name))
            return true;
    return false;
}

/* A token that is padded with = makes a key out of a mistyped line, and must not reach the log. */
static bool refuse_key(const char *path, const char *key, GError **error)
{
    if (strlen(key) + strlen("==") >= TOKEN_MIN_LENGTH)
        return FAIL(error, ERROR_INVALID, "%s: unknown setting that begins \"%.3s\"; --help lists them", path,
                    key);
    return FAIL(error, ERROR_INVALID, "%s: unknown setting \"%s\"; --help lists them", path, key);
}

static bool holds_secret(GKeyFile *file)
{
    for (const Setting *setting = table; setting < table + SETTING_COUNT; setting++)
        if (setting->traits & SECRET && g_key_file_has_key(file, GROUP, setting->name, NULL))
            return true;
    return false;
}

static bool read_file(GKeyFile *file, const char *path, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &fault))
        /* GLib's message would quote the line, which may hold the token. */
        return FAIL(error, ERROR_INVALID, "cannot read %s: %s", path,
                    fault->domain == G_KEY_FILE_ERROR ? "it must be UTF-8, with [" GROUP
                                                        "] followed by lines of name = value"
                                                      : fault->message);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        if (!g_str_equal(*group, GROUP))
            return FAIL(error, ERROR_INVALID, "%s: unknown section [%s]; use [" GROUP "]", path, *group);
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        if (!is_setting(*key))
            return refuse_key(path, *key, error);
    if (holds_secret(file))
        secrets_warn_if_exposed(path);
    return true;
}

static char *variable_of(const Setting *setting)
{
    g_autofree char *upper = g_ascii_strup(setting->name, -1);
    return g_strconcat(PREFIX, g_strdelimit(upper, "-.", '_'), NULL);
}

static bool is_variable(const char *name)
{
    for (const Setting *setting = table; setting < table + SETTING_COUNT; setting++) {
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
    const char *given = flags->values[setting - table] ? flags->values[setting - table] : g_getenv(variable);
    if (given)
        return g_strdup(given);
    char *value = g_key_file_get_value(file, GROUP, setting->name, NULL);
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

Settings *settings_load(const Flags *flags, GError **error)
{
    warn_of_unknown_variables();
    const char *path = flags->config ? flags->config : g_getenv(PREFIX "CONFIG");
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (path && !read_file(file, path, error))
        return NULL;

    g_autoptr(Settings) settings = g_new0(Settings, 1);
    settings->max_body = memory_share(SHARE_BODY);
    settings->max_uploads = settings->max_replies = memory_share(SHARE_UPLOADS);
    settings->cache_size = memory_share(SHARE_REPLIES);
    for (const Setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        g_autofree char *text = choose(setting, flags, file);
        /* Most likely a variable that a script failed to fill, so the default would be a surprise. */
        if (text && !*text)
            return FAIL_NULL(error, ERROR_INVALID, "%s is empty; give it a value or leave it out",
                             setting->name);
        if (setting->type == TEXT)
            TEXT_OF(settings, setting) = g_steal_pointer(&text);
        else if (text && !parse_number(setting, text, &NUMBER_OF(settings, setting), error))
            return NULL;
    }
    if (!log_is_level(settings->log_level))
        return FAIL_NULL(error, ERROR_INVALID, "log-level must be warning, info or debug, not \"%s\"",
                         settings->log_level);
    g_auto(GStrv) origins = settings->cors_origins ? cors_origins_parse(settings->cors_origins, error) : NULL;
    if (settings->cors_origins && !origins)
        return NULL;
    if (!settings->data_dir) {
        const char *state = g_getenv("STATE_DIRECTORY");
        settings->data_dir = state ? g_strdup(state) : g_build_filename(g_get_user_data_dir(), GROUP, NULL);
    }
    return secrets_load_tokens(settings, error) && secrets_load_tls(settings, error) &&
                   resolve_embedder(settings, error)
               ? g_steal_pointer(&settings)
               : NULL;
}

void settings_free(Settings *settings)
{
    for (const Setting *setting = table; settings && setting < table + SETTING_COUNT; setting++)
        if (setting->type == TEXT)
            g_free(TEXT_OF(settings, setting));
    if (settings && settings->tokens)
        tokens_unref(settings->tokens);
    if (settings)
        g_clear_pointer(&settings->tls_identity, tls_identity_unref);
    g_free(settings);
}

void settings_warn_of_restart(const Settings *at_start, const Settings *now)
{
    for (const Setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        bool differs = setting->type == TEXT
                           ? g_strcmp0(TEXT_OF(at_start, setting), TEXT_OF(now, setting)) != 0
                           : NUMBER_OF(at_start, setting) != NUMBER_OF(now, setting);
        if (differs && setting->traits & AT_START)
            g_warning("the change of %s takes a restart", setting->name);
    }
    if (!at_start->tls_identity != !now->tls_identity)
        g_warning("turning TLS on or off takes a restart");
}

char *settings_sample(void)
{
    GString *text =
        g_string_new("# Settings of forecastd. Flags and FORECASTD_* variables override this file.\n"
                     "# A SIZE is in bytes, or ends in K, M, G or T.\n"
                     "[" GROUP "]\n");
    for (const Setting *setting = table; setting < table + SETTING_COUNT; setting++)
        g_string_append_printf(text, "\n# %s.%s\n#%s = %s\n", setting->help,
                               setting->traits & AT_START ? " Takes a restart." : "", setting->name,
                               setting->fallback ? setting->fallback : setting->placeholder);
    return g_string_free(text, false);
}
