/* Free space. New data must leave a reserve, but other programs can eat that, and even a deletion or a start
 * writes. So a spare file holds some room that nobody else can take. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "storage/internal.h"

/* Twice what a checkpoint usually adds to the file. */
#define MOST_SPARE_BYTES 16000000

uint64_t space_free(const Store *store)
{
    struct statvfs disk;
    /* Some file systems tell no sizes. A write to them still fails cleanly when they are full. */
    if (fstatvfs(store->directory_fd, &disk) != 0 || disk.f_blocks == 0)
        return INT64_MAX;
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

bool space_require(const Store *store, Sql *sql, uint64_t bytes)
{
    uint64_t available = space_free(store), reserve = store->options.reserve_bytes;
    if (available >= reserve && available - reserve >= bytes)
        return sql_ok(sql);
    g_autofree char *has = g_format_size(available), *needs = g_format_size(bytes);
    g_autofree char *keeps = g_format_size(reserve);
    return sql_fail(sql, ERROR_NO_SPACE,
                    "the disk has %s free, and this needs %s beyond the reserve of %s: free some space or "
                    "delete old data",
                    has, needs, keeps);
}

static off_t spare_size(const Store *store)
{
    return (off_t)MIN(store->options.reserve_bytes / 4, MOST_SPARE_BYTES);
}

static off_t spare_held(const Store *store)
{
    struct stat spare;
    return fstatat(store->directory_fd, STORE_SPARE_FILE, &spare, 0) == 0 ? spare.st_size : 0;
}

bool space_has_spare(const Store *store)
{
    return spare_held(store) >= spare_size(store);
}

void space_keep_spare(const Store *store)
{
    off_t held = spare_held(store);
    uint64_t available = held < spare_size(store) ? space_free(store) : 0;
    int file =
        available ? openat(store->directory_fd, STORE_SPARE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0) {
        posix_fallocate(file, held, (off_t)MIN(available, (uint64_t)(spare_size(store) - held)));
        close(file);
    }
}

void space_release_spare(const Store *store)
{
    unlinkat(store->directory_fd, STORE_SPARE_FILE, 0);
}
