#include "core/tensor/blas.h"

#include <cblas.h>

/* OpenBLAS exports these, but its header leaves them out. A build for one processor lacks them. */
extern void gotoblas_dynamic_quit(void) __attribute__((weak));
extern void gotoblas_dynamic_init(void) __attribute__((weak));
extern int blas_thread_shutdown_(void) __attribute__((weak));

/* Left to itself, OpenBLAS gives processors newer than it either its slowest kernels or AVX-512 ones, which
 * have given wrong results on some of them. The Haswell kernels run wherever there is AVX2, and on small
 * matrices beat those made for Zen. */
static void choose_kernels(void)
{
#ifdef __x86_64__
    if (g_getenv("OPENBLAS_CORETYPE") || !gotoblas_dynamic_init || !gotoblas_dynamic_quit ||
        !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return;
    g_setenv("OPENBLAS_CORETYPE", "Haswell", true);
    gotoblas_dynamic_quit();
    gotoblas_dynamic_init();
#endif
}

bool blas_start(GError **error)
{
    /* The serial build has no locks. The OpenMP one ignores the limit below in every other thread. */
    if (openblas_get_parallel() != OPENBLAS_THREAD)
        return FAIL(error, ERROR_INTERNAL,
                    "this build of OpenBLAS cannot be shared between threads; use its pthread build "
                    "(on Debian, install libopenblas0-pthread)");
    openblas_set_num_threads(1);
    /* Its pool began before main, and would spin on every other core for a tenth of a second. */
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
    choose_kernels();
    return true;
}

const char *blas_describe(void)
{
    return openblas_get_config();
}
