/* The thread that keeps the daemon's queue in NATS filled with the board's open parts, and tells the board
 * whether there is a queue. */
#pragma once

#include "service/remote/board.h"

typedef struct Announcer Announcer;

/* It does not wait for the server. The board must outlive it. */
Announcer *announcer_start(Board *board, const char *urls, GError **error);
/* Closes the board to offers, and joins the thread. */
void announcer_free(Announcer *announcer);
