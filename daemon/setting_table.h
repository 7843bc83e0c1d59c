/* The one table that gives each setting its flag, its FORECASTD_* variable, its key in the configuration
 * file, its help and its default. */
#pragma once

#include <stddef.h>

typedef enum { TEXT, COUNT, BYTES } SettingType;
enum {
    AT_START = 1 << 0 /* a reload cannot change it */,
    SECRET = 1 << 1 /* no flag: anyone can read those */
};

typedef struct {
    const char *name;
    size_t offset; /* in Settings */
    SettingType type;
    unsigned traits;
    const char *placeholder;
    const char *fallback; /* NULL leaves NULL or 0, and the help says what that means */
    size_t min, max;
    const char *help;
} Setting;

extern const Setting setting_table[];
extern const size_t setting_count;
