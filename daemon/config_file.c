#include "daemon/config_file.h"

#include <string.h>

#include "api/server/tokens.h"
#include "daemon/privacy.h"
#include "daemon/setting_table.h"

static bool is_setting(const char *name)
{
    for (size_t i = 0; i < setting_count; i++)
        if (g_str_equal(setting_table[i].name, name))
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
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (setting->traits & SECRET && g_key_file_has_key(file, CONFIG_GROUP, setting->name, NULL))
            return true;
    return false;
}

bool config_file_read(GKeyFile *file, const char *path, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &fault))
        /* GLib's message would quote the line, which may hold the token. */
        return FAIL(error, ERROR_INVALID, "cannot read %s: %s", path,
                    fault->domain == G_KEY_FILE_ERROR ? "it must be UTF-8, with [" CONFIG_GROUP
                                                        "] followed by lines of name = value"
                                                      : fault->message);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        if (!g_str_equal(*group, CONFIG_GROUP))
            return FAIL(error, ERROR_INVALID, "%s: unknown section [%s]; use [" CONFIG_GROUP "]", path,
                        *group);
    g_auto(GStrv) keys = g_key_file_get_keys(file, CONFIG_GROUP, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        if (!is_setting(*key))
            return refuse_key(path, *key, error);
    if (holds_secret(file))
        privacy_warn_if_exposed(path);
    return true;
}

char *config_file_sample(void)
{
    GString *text =
        g_string_new("# Settings of forecastd. Flags and FORECASTD_* variables override this file.\n"
                     "# A SIZE is in bytes, or ends in K, M, G or T.\n"
                     "[" CONFIG_GROUP "]\n");
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        g_string_append_printf(text, "\n# %s.%s\n#%s = %s\n", setting->help,
                               setting->traits & AT_START ? " Takes a restart." : "", setting->name,
                               setting->fallback ? setting->fallback : setting->placeholder);
    return g_string_free(text, false);
}
