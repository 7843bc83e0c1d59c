/* Keeps the daemon's files to its own user. */
#pragma once

/* Sets the umask for all that is created from now on, and closes the database's files to others if they were
 * put there by hand, as a restored backup is. Call it before the store is opened. */
void privacy_protect(const char *data_directory);
