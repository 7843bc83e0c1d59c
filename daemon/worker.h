/* The life of `forecastd --worker`: it tells systemd how it is, and stops on SIGTERM or SIGINT. */
#pragma once

#include "daemon/settings.h"

/* Returns once it has been stopped; false if it could not start. No other thread may be running yet. */
bool worker_run(const Settings *settings, GError **error);
