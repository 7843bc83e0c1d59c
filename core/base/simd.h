/* One binary for every x86-64: a VECTORISED function is compiled for SSE2, AVX2 and AVX-512, and the loader
 * picks one. ThreadSanitizer crashes in that pick, so it gets the plain function, as other processors do. */
#pragma once

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define VECTORISED
#endif
