/* The command line, kept so that a reload can lay it over the file again. */
#pragma once

#include "core/base/error.h"

typedef enum { COMMAND_SERVE, COMMAND_WORK, COMMAND_HELP, COMMAND_VERSION, COMMAND_SAMPLE_CONFIG } Command;

typedef struct {
    Command command;
    char *config;  /* NULL if not given */
    char **values; /* a slot for each setting, NULL where it was not given */
    char *help;
} Flags;

bool flags_parse(char **arguments, Flags *flags, GError **error);
void flags_clear(Flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)
