/* The configuration file. No message quotes a line of it, which may hold a secret. */
#pragma once

#include "core/base/error.h"

#define CONFIG_GROUP "forecastd"

/* Fails on a section or a key that is unknown. */
bool config_file_read(GKeyFile *file, const char *path, GError **error);
/* A file with every setting explained and commented out. */
char *config_file_sample(void);
