/* A disk under every SQLite connection of this process, which fails on demand, fills up, and remembers what
 * a crash at any moment would have left. It does not really sync. Safe on any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Before the first connection is opened. */
void bad_disk_install(void);

typedef enum { DISK_READ, DISK_WRITE, DISK_SYNC } DiskCall;

/* Lets `spared` calls of this kind through, and fails all later ones with this errno. */
void bad_disk_fail(DiskCall call, size_t spared, int cause);
/* Ends that, and returns how many calls were failed. */
size_t bad_disk_mend(void);

/* From now on the files of the directory can grow by `room` bytes together. NULL lifts the limit. */
void bad_disk_fill(const char *directory, uint64_t room);
/* Many terabytes without a limit. */
uint64_t bad_disk_room(void);

/* A write, truncation or sync of the database or its WAL. */
typedef struct {
    enum { EVENT_WRITE, EVENT_TRUNCATE, EVENT_SYNC } type;
    bool of_wal;
    size_t offset;
    GBytes *bytes;
    size_t mark; /* the last that was given to bad_disk_mark */
} DiskEvent;

void bad_disk_record(void);
void bad_disk_mark(size_t mark);
/* Stops recording, and gives the DiskEvents. */
GArray *bad_disk_events(void);

/* Makes the database at `path` and its WAL what they were after `count` events. An event that no sync of its
 * file has followed has reached the disk with this chance: 1 after a kill, and less after a power cut. */
void bad_disk_replay(const GArray *events, size_t count, double chance, const char *path);
