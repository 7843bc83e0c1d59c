#include "daemon/flags.h"

#include <string.h>

#include "daemon/setting_table.h"

#define EPILOGUE \
    "Each setting is also a variable, such as FORECASTD_DATA_DIR, and a key of the configuration\n" \
    "file. Flags override variables, which override the file. FORECASTD_TOKEN,\n" \
    "FORECASTD_READ_TOKEN, FORECASTD_WORKER_TOKEN and FORECASTD_EMBEDDER_KEY give those secrets\n" \
    "themselves. A SIZE is in bytes, or ends in K, M, G or T."

static char *help_of(const Setting *setting)
{
    return setting->fallback ? g_strdup_printf("%s (default: %s)", setting->help, setting->fallback)
                             : g_strdup(setting->help);
}

/* One for each setting that is no secret. They borrow their texts from `helps`. */
static GOptionEntry *setting_entries(Flags *flags, GPtrArray *helps)
{
    GOptionEntry *entries = g_new0(GOptionEntry, setting_count + 1), *next = entries;
    for (size_t i = 0; i < setting_count; i++) {
        const Setting *setting = &setting_table[i];
        if (setting->traits & SECRET)
            continue;
        char *help = help_of(setting);
        g_ptr_array_add(helps, help);
        /* As file names, values are taken as they are, whatever the locale. */
        *next++ = (GOptionEntry){setting->name,       0, 0, G_OPTION_ARG_FILENAME, &flags->values[i], help,
                                 setting->placeholder};
    }
    return entries;
}

bool flags_parse(char **arguments, Flags *flags, GError **error)
{
    gboolean help = false, version = false, sample = false, worker = false;
    *flags = (Flags){.values = g_new0(char *, setting_count)};
    const GOptionEntry commands[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &flags->config, "Read settings from this file", "FILE"},
        {"worker", 0, 0, G_OPTION_ARG_NONE, &worker, "Serve nothing, and train for the daemon at daemon-url",
         NULL},
        {"sample-config", 0, 0, G_OPTION_ARG_NONE, &sample, "Print a configuration file", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Print this help", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    g_autofree GOptionEntry *entries = setting_entries(flags, helps);
    g_autoptr(GOptionContext) context = g_option_context_new("- serve probabilistic forecasts over HTTP");
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_description(context, EPILOGUE);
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
                     : worker  ? COMMAND_WORK
                               : COMMAND_SERVE;
    if (help)
        flags->help = g_option_context_get_help(context, true, NULL);
    return true;
}

void flags_clear(Flags *flags)
{
    for (size_t i = 0; flags->values && i < setting_count; i++)
        g_free(flags->values[i]);
    g_free(flags->values);
    g_free(flags->config);
    g_free(flags->help);
    *flags = (Flags){0};
}
