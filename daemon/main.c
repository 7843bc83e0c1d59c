#include <stdio.h>
#include <stdlib.h>

#include "daemon/config_file.h"
#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/worker.h"

/* For wrong flags and settings, which starting again will not cure. */
#define EXIT_USAGE 2

static int serve(const Flags *flags)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(flags, &error);
    bool is_worker = flags->command == COMMAND_WORK;
    if (settings && (is_worker ? worker_run(settings, &error) : daemon_run(flags, settings, &error)))
        return EXIT_SUCCESS;
    g_critical("%s", error->message);
    return !settings || g_error_matches(error, FORECASTD_ERROR, ERROR_INVALID) ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int count G_GNUC_UNUSED, char **arguments)
{
    log_start();
    g_auto(Flags) flags = {0};
    g_autoptr(GError) error = NULL;
    if (!flags_parse(arguments, &flags, &error)) {
        g_critical("%s; see forecastd --help", error->message);
        return EXIT_USAGE;
    }
    if (flags.command == COMMAND_SERVE || flags.command == COMMAND_WORK)
        return serve(&flags);

    g_autofree char *sample = config_file_sample();
    fputs(flags.command == COMMAND_HELP            ? flags.help
          : flags.command == COMMAND_SAMPLE_CONFIG ? sample
                                                   : PACKAGE_STRING "\n",
          stdout);
    return EXIT_SUCCESS;
}
