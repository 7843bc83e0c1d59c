/* Writes what g_message, g_warning and g_debug say to standard error, a line each: with a priority if that is
 * the journal, otherwise with the time. Control characters are escaped, so no message can forge a line.
 * Any thread may log once log_start has returned. */
#pragma once

#include <stdbool.h>

void log_start(void);
/* The levels are warning, info and debug. */
bool log_is_level(const char *name);
void log_set_level(const char *name);
bool log_shows_debug(void);
