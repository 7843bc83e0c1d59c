/* One binary for every x86-64: a VECTORISED function is compiled for SSE2, AVX2 and AVX-512, and the loader
 * picks one. Other processors get the plain function. So do the sanitizers: ThreadSanitizer crashes in that
 * pick, and instrumented clones and unrolled loops take minutes to compile. */
#pragma once

#include <glib.h>

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define SANITIZED
#endif

#if defined(__x86_64__) && !defined(SANITIZED) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define VECTORISED
#endif

/* Before a loop that is to be unrolled, up to `count` times. */
#if defined(SANITIZED) && !defined(ALWAYS_UNROLL)
#define UNROLL(count)
#else
#define UNROLL(count) _Pragma(G_STRINGIFY(GCC unroll count))
#endif
