/* The daemon's life: it starts the store, the service and the server, tells systemd how it is, reloads on
 * SIGHUP, and stops on SIGTERM or SIGINT. */
#pragma once

#include "daemon/settings.h"

/* Returns once it has been stopped; false if it could not start. No other thread may be running yet. */
bool daemon_run(const Flags *flags, const Settings *settings, GError **error);
