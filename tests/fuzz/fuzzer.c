/* What libFuzzer calls. It leaves alone the arguments that begin with two dashes:
 *
 *     fuzzer --TARGET --seed CORPUS                 writes the seeds into that folder
 *     fuzzer --TARGET [libFuzzer's flags] CORPUS    fuzzes
 *     fuzzer --TARGET FILE                          runs one input */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const FuzzTarget *chosen;

static void write_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds(chosen);
    for (unsigned i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        size_t size;
        const char *seed = g_bytes_get_data(seeds->pdata[i], &size);
        g_assert_true(
            g_file_set_contents_full(path, seed, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    }
}

/* GLib ends a program with SIGTRAP, on which libFuzzer would not save the input. */
static void abort_instead(int signal G_GNUC_UNUSED)
{
    abort();
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    const char *first = *count > 1 ? (*arguments)[1] : "";
    for (size_t t = 0; fuzz_targets[t]; t++)
        if (g_str_has_prefix(first, "--") && strcmp(first + 2, fuzz_targets[t]->name) == 0)
            chosen = fuzz_targets[t];
    if (!chosen)
        g_error("the first argument must name a target, as --tables does");
    signal(SIGTRAP, abort_instead);
    /* GLib only logs a misuse, such as an error that is set twice. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (*count == 4 && strcmp((*arguments)[2], "--seed") == 0) {
        write_seeds((*arguments)[3]);
        exit(EXIT_SUCCESS);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((const char *)data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    Random random = {seed};
    if (!chosen->mutate || random_below(&random, 8) == 0)
        return LLVMFuzzerMutate(data, size, most);
    chosen->mutate(data, size, &random);
    return size;
}
