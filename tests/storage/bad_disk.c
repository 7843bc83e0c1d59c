/* Failures are made in the system calls, so that SQLite's own reading of errno is under test too. */
#include "tests/storage/bad_disk.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service/held.h"
#include "tests/support/check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    DiskCall call;
    int cause;
    size_t spared, failed, mark;
    char *directory;
    uint64_t capacity;
    GArray *events;
} disk;

static sqlite3_vfs *real_vfs;
/* Of the database, and of the WAL. */
static struct {
    sqlite3_io_methods ours;
    const sqlite3_io_methods *real;
} methods[2];

void bad_disk_fail(DiskCall call, size_t spared, int cause)
{
    HOLD(&lock);
    disk.call = call;
    disk.spared = spared;
    disk.cause = cause;
    disk.failed = 0;
}

size_t bad_disk_mend(void)
{
    HOLD(&lock);
    disk.cause = 0;
    return disk.failed;
}

static bool fails(DiskCall call)
{
    HOLD(&lock);
    if (!disk.cause || disk.call != call)
        return false;
    if (disk.spared) {
        disk.spared--;
        return false;
    }
    disk.failed++;
    errno = disk.cause;
    return true;
}

static uint64_t used_bytes(void)
{
    uint64_t used = 0;
    g_autoptr(GDir) directory = g_dir_open(disk.directory, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(disk.directory, name, NULL);
        struct stat status;
        used += stat(path, &status) == 0 ? status.st_size : 0;
    }
    return used;
}

void bad_disk_fill(const char *directory, uint64_t room)
{
    HOLD(&lock);
    g_free(disk.directory);
    disk.directory = g_strdup(directory);
    disk.capacity = directory ? used_bytes() + room : 0;
}

uint64_t bad_disk_room(void)
{
    HOLD(&lock);
    uint64_t used = disk.directory ? used_bytes() : 0;
    return disk.directory ? disk.capacity - MIN(used, disk.capacity) : UINT64_C(1) << 50;
}

static ssize_t read_at(int file, void *data, size_t size, off_t offset)
{
    return fails(DISK_READ) ? -1 : pread(file, data, size, offset);
}

static ssize_t write_at(int file, const void *data, size_t size, off_t offset)
{
    struct stat status;
    off_t growth = fstat(file, &status) == 0 ? offset + (off_t)size - status.st_size : 0;
    if (growth > 0 && (uint64_t)growth > bad_disk_room()) {
        errno = ENOSPC;
        return -1;
    }
    return fails(DISK_WRITE) ? -1 : pwrite(file, data, size, offset);
}

static bool is_wal(const sqlite3_file *file)
{
    return file->pMethods == &methods[true].ours;
}

static void note(const sqlite3_file *file, int type, size_t offset, const void *data, size_t size)
{
    HOLD(&lock);
    if (disk.events)
        g_array_append_vals(disk.events,
                            &(DiskEvent){type, is_wal(file), offset, g_bytes_new(data, size), disk.mark}, 1);
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    note(file, EVENT_WRITE, offset, data, size);
    return methods[is_wal(file)].real->xWrite(file, data, size, offset);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    note(file, EVENT_TRUNCATE, size, NULL, 0);
    return methods[is_wal(file)].real->xTruncate(file, size);
}

static int sync_file(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    note(file, EVENT_SYNC, 0, NULL, 0);
    return fails(DISK_SYNC) ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, sqlite3_file *file, int flags,
                     int *given)
{
    int status = real_vfs->xOpen(real_vfs, name, file, flags, given);
    if (status != SQLITE_OK || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return status;
    HOLD(&lock);
    bool of_wal = flags & SQLITE_OPEN_WAL;
    sqlite3_io_methods *ours = &methods[of_wal].ours;
    if (!methods[of_wal].real) {
        methods[of_wal].real = file->pMethods;
        *ours = *file->pMethods;
        ours->xWrite = write_file;
        ours->xTruncate = truncate_file;
        ours->xSync = sync_file;
    }
    file->pMethods = ours;
    return status;
}

void bad_disk_install(void)
{
    static sqlite3_vfs vfs;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "bad_disk";
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, true);
    /* Which of each pair SQLite calls depends on how it was built. */
    vfs.xSetSystemCall(real_vfs, "pread", (sqlite3_syscall_ptr)read_at);
    vfs.xSetSystemCall(real_vfs, "pread64", (sqlite3_syscall_ptr)read_at);
    vfs.xSetSystemCall(real_vfs, "pwrite", (sqlite3_syscall_ptr)write_at);
    vfs.xSetSystemCall(real_vfs, "pwrite64", (sqlite3_syscall_ptr)write_at);
}

static void event_clear(void *event)
{
    g_bytes_unref(((DiskEvent *)event)->bytes);
}

void bad_disk_record(void)
{
    HOLD(&lock);
    disk.mark = 0;
    disk.events = g_array_new(false, false, sizeof(DiskEvent));
    g_array_set_clear_func(disk.events, event_clear);
}

void bad_disk_mark(size_t mark)
{
    HOLD(&lock);
    disk.mark = mark;
}

GArray *bad_disk_events(void)
{
    HOLD(&lock);
    return g_steal_pointer(&disk.events);
}

static void apply(const DiskEvent *event, GArray *contents)
{
    size_t size;
    const void *data = g_bytes_get_data(event->bytes, &size);
    if (event->type == EVENT_TRUNCATE || event->offset + size > contents->len)
        g_array_set_size(contents, event->offset + size);
    if (event->type == EVENT_WRITE)
        memcpy(contents->data + event->offset, data, size);
}

static void replay_file(const DiskEvent *events, size_t count, bool of_wal, double chance, const char *path)
{
    size_t synced = count;
    while (synced && !(events[synced - 1].type == EVENT_SYNC && events[synced - 1].of_wal == of_wal))
        synced--;
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    g_autoptr(GArray) contents = g_array_new(true, true, 1);
    for (size_t i = 0; i < count; i++)
        if (events[i].of_wal == of_wal && (i < synced || g_rand_double(random) < chance))
            apply(&events[i], contents);
    unlink(path);
    assert_succeeds(g_file_set_contents_full(path, contents->data, contents->len, G_FILE_SET_CONTENTS_NONE,
                                             0600, &error));
}

void bad_disk_replay(const GArray *events, size_t count, double chance, const char *path)
{
    g_autofree char *wal = g_strconcat(path, "-wal", NULL);
    replay_file((const DiskEvent *)events->data, count, false, chance, path);
    replay_file((const DiskEvent *)events->data, count, true, chance, wal);
}
