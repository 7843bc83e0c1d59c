#include "daemon/secrets.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "daemon/privacy.h"

#define WHITESPACE " \t\r\n"

static bool read_secret_file(const char *name, const char *path, char **text, GError **error)
{
    if (access(path, R_OK) != 0)
        return FAIL(error, ERROR_INVALID, "cannot read %s-file: %s", name, g_strerror(errno));
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return false;
    if (strlen(bytes) < size)
        return FAIL(error, ERROR_INVALID, "%s must be plain text, not UTF-16 or binary", path);
    privacy_warn_if_exposed(path);
    *text = g_strdup(bytes + (g_str_has_prefix(bytes, "\ufeff") ? strlen("\ufeff") : 0));
    return true;
}

/* NULL if systemd has passed none of this name. One that cannot be read must not pass for none. */
static char *credential_path(const char *name)
{
    const char *directory = g_getenv("CREDENTIALS_DIRECTORY");
    g_autofree char *path = directory ? g_build_filename(directory, name, NULL) : NULL;
    return path && (access(path, F_OK) == 0 || errno != ENOENT) ? g_steal_pointer(&path) : NULL;
}

/* From the setting NAME, or NAME-file, or else the credential NAME. *text stays NULL if there is none. */
static bool read_secret(const char *name, const char *given, const char *file, char **text, GError **error)
{
    if (given && file)
        return FAIL(error, ERROR_INVALID, "set either %s or %s-file, not both", name, name);
    if (given) {
        *text = g_strdup(given);
        return true;
    }
    g_autofree char *path = file ? g_strdup(file) : credential_path(name);
    return !path || read_secret_file(name, path, text, error);
}

/* Stripped, and empty in place of a comment. */
static GStrv token_lines(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    /* A token that stands alone may begin with anything. */
    bool has_comments = strpbrk(trimmed, WHITESPACE);
    GStrv lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) == '#' && has_comments)
            **line = '\0';
    return lines;
}

static bool add_tokens(Tokens *tokens, const char *name, const char *text, Rights rights, GError **error)
{
    g_auto(GStrv) lines = token_lines(text);
    for (size_t i = 0; lines[i]; i++) {
        const char *line = lines[i];
        if (!*line)
            continue;
        Rights others = tokens_rights(tokens, line) & ~rights;
        if (others)
            return FAIL(error, ERROR_INVALID, "%s, line %zu: that is a %s token too; make another", name,
                        i + 1, others & RIGHT_WRITE ? "write" : "read");
        if (!tokens_add(tokens, line, rights))
            return FAIL(error, ERROR_INVALID,
                        "%s, line %zu: the token must be %d to %d ASCII characters without spaces; "
                        "`openssl rand -hex 24` makes one",
                        name, i + 1, TOKEN_MIN_LENGTH, TOKEN_MAX_LENGTH);
    }
    return true;
}

bool secrets_load_tokens(Settings *settings, GError **error)
{
    const struct {
        const char *name, *given, *file;
        Rights rights;
    } kinds[] = {
        {"token", settings->token, settings->token_file, RIGHT_READ | RIGHT_WRITE},
        {"read-token", settings->read_token, settings->read_token_file, RIGHT_READ},
        {"worker-token", settings->worker_token, settings->worker_token_file, RIGHT_WORK},
    };
    settings->tokens = tokens_new();
    const char *wanted = NULL;
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_autofree char *text = NULL;
        if (!read_secret(kinds[k].name, kinds[k].given, kinds[k].file, &text, error) ||
            (text && !add_tokens(settings->tokens, kinds[k].name, text, kinds[k].rights, error)))
            return false;
        wanted = text ? kinds[k].name : wanted;
    }
    /* Emptying a file revokes its tokens, but must never open the daemon to all. */
    if (wanted && !tokens_are_set(settings->tokens))
        return FAIL(error, ERROR_INVALID, "%s-file holds no token", wanted);
    if (wanted && tokens_count(settings->tokens, RIGHT_WRITE) == 0)
        g_warning("there is no write token, so nobody can write");
    return true;
}

bool secrets_load_worker_token(Settings *settings, GError **error)
{
    g_autofree char *given = g_steal_pointer(&settings->worker_token), *text = NULL;
    settings->tokens = tokens_new();
    if (!read_secret("worker-token", given, settings->worker_token_file, &text, error))
        return false;
    if (!text)
        return true;
    if (!add_tokens(settings->tokens, "worker-token", text, RIGHT_WORK, error))
        return false;
    g_auto(GStrv) lines = token_lines(text);
    for (char **line = lines; *line && !settings->worker_token; line++)
        settings->worker_token = **line ? g_strdup(*line) : NULL;
    return settings->worker_token || FAIL(error, ERROR_INVALID, "worker-token-file holds no token");
}

bool secrets_load_embedder_key(Settings *settings, GError **error)
{
    g_autofree char *given = g_steal_pointer(&settings->embedder_key);
    if (!read_secret("embedder.key", given, settings->embedder_key_file, &settings->embedder_key, error))
        return false;
    if (!settings->embedder_key)
        return true;
    const char *end = g_strstrip(settings->embedder_key);
    while (g_ascii_isgraph(*end))
        end++;
    return (!*end && end > settings->embedder_key) ||
           FAIL(error, ERROR_INVALID, "the embedder's key must be ASCII characters without spaces");
}

bool secrets_load_tls(Settings *settings, GError **error)
{
    g_autofree char *chain =
        settings->tls_certificate ? g_strdup(settings->tls_certificate) : credential_path("tls-certificate");
    g_autofree char *key = settings->tls_key ? g_strdup(settings->tls_key) : credential_path("tls-key");
    if (!chain || !key)
        return (!chain && !key) ||
               FAIL(error, ERROR_INVALID, "set both tls-certificate and tls-key, or neither");
    privacy_warn_if_exposed(key);
    settings->tls_identity = tls_identity_load(chain, key, error);
    return settings->tls_identity;
}
