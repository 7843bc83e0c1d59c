/* What the documents of one scope are like. Private to this folder. */
#pragma once

#include "core/models/effects/documents/trial.h"

/* Bounds the steps times the width that a direction is fitted to, unless one series alone has more. */
enum { SOURCE_MOST_FLOATS = 1 << 23 };

/* Also fills the scope's part of `effects->pending`. With too few documents it hears no reader. */
void document_source_start(DocumentSource *source, const Readership *readership, DocumentScope scope,
                           DocumentEffects *effects);
void document_source_clear(DocumentSource *source);
