/* Keeps the daemon's files and secrets to its own user. */
#pragma once

/* Sets the umask for all that is created from now on, and closes the database's files to others if they were
 * put there by hand, as a restored backup is. Call it before the store is opened. */
void privacy_protect(const char *data_directory);
/* Logs a warning if all users may read or change this file, which holds a secret. */
void privacy_warn_if_exposed(const char *path);
