/* Tokens and keys, from a setting, a file or a systemd credential. No message quotes one, nor the name of a
 * file that is not there, which may be a secret that was given to the wrong setting. */
#pragma once

#include "daemon/settings.h"

/* Sets `tokens`. */
bool secrets_load_tokens(Settings *settings, GError **error);
/* For a worker: sets `worker_token` to the one that it sends, if any source has one. */
bool secrets_load_worker_token(Settings *settings, GError **error);
/* Sets `embedder_key`, if any source has one. */
bool secrets_load_embedder_key(Settings *settings, GError **error);
/* Sets `tls_identity`, if any source has a certificate. */
bool secrets_load_tls(Settings *settings, GError **error);
