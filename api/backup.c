#include <stdatomic.h>

#include "api/endpoints.h"
#include "api/server/reply.h"
#include "storage/store.h"

/* Each is a copy of the database on the disk, until its client has read it. */
#define MOST_BACKUPS 4

static atomic_int backups;

static void end_backup(void *unused G_GNUC_UNUSED)
{
    backups--;
}

/* The copy is complete before the first byte is sent, so a slow client holds up nothing. */
static bool get_backup(Request *request, GError **error)
{
    if (backups++ >= MOST_BACKUPS) {
        end_backup(NULL);
        return FAIL(error, ERROR_UNAVAILABLE, "%d backups are under way: try again when one has ended",
                    MOST_BACKUPS);
    }
    request_set_data(request, NULL, end_backup);
    uint64_t size;
    int file = store_backup(request_storage(request), &size, error);
    if (file < 0)
        return false;
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s\"", STORE_FILE);
    return reply_file(request, "application/vnd.sqlite3", file, size);
}

const Endpoint backup_get_endpoint = {.handle = get_backup, .lane = LANE_BULK};
