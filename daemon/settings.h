/* The daemon's settings, as setting_table.h lists them. A flag overrides a variable, which overrides the
 * file. */
#pragma once

#include "api/server/tls.h"
#include "api/server/tokens.h"
#include "daemon/flags.h"

typedef struct {
    char *listen, *data_dir, *log_level, *cors_origins;
    char *token, *token_file, *read_token, *read_token_file;
    Tokens *tokens; /* from those four and the workers', or from systemd's credentials */
    char *tls_certificate, *tls_key;
    TlsIdentity *tls_identity; /* from those two, or from systemd's credentials; NULL for none */
    char *nats, *worker_token, *worker_token_file, *daemon_url, *daemon_ca;
    size_t max_connections, idle_timeout, min_rate, max_body, max_uploads, max_replies;
    size_t request_memory, job_memory, registry_size, cache_size;
    size_t threads, max_jobs, jobs_kept, versions_kept, ledger_size;
    size_t disk_reserve, max_database, max_series;
    char *embedder_url, *embedder_model, *embedder_key, *embedder_key_file;
    size_t embedder_timeout;
    size_t worker_timeout;
} Settings;

/* Reads the file and the secrets afresh. `embedder_key` is then the key from any source, or NULL. For a
 * worker so is `worker_token`, and no other secret is read. */
Settings *settings_load(const Flags *flags, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Logs a warning for each difference that only a restart can apply. */
void settings_warn_of_restart(const Settings *at_start, const Settings *now);
