/* Builds a text file of the source tree into the binary, as the string `name`. The compiler's dependency
 * tracking does not see the file, so Makefile.am must name it for the object. */
#pragma once

#define EMBED_TEXT(name, path) \
    __asm__(".pushsection .rodata\n" #name ":\n" \
            ".incbin \"" SOURCE_DIR "/" path "\"\n" \
            ".byte 0\n" \
            ".popsection\n"); \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(bugprone-macro-parentheses) */
