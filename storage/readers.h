/* Read-only connections, lent to one thread at a time. Private to storage/. */
#pragma once

#include <pthread.h>

#include "storage/sql.h"

typedef struct {
    const char *path;
    pthread_mutex_t lock;
    GPtrArray *idle;
} Readers;

/* Borrows `path`. */
void readers_init(Readers *readers, const char *path);
void readers_clear(Readers *readers);

/* A connection in a transaction, which sees the commit that is the newest at its first query. */
Sql *readers_take(Readers *readers);
/* Ends the transaction and takes the connection back. False, with the error, if anything failed on it. */
bool readers_return(Readers *readers, Sql *sql, GError **error);
