/* What an explanation says of documents. Private to core/compose. */
#pragma once

#include "core/compose/version/parts.h"

/* The most series on a page, as each is forecast many times over. */
#define EXPLAINED_WITH_DOCUMENTS 20

/* Once the model has had its say: adds whether documents are used and why, and to each entry those that moved
 * its forecast. */
bool explanation_add_documents(const Explanation *explanation, const Version *version,
                               const Timeline *timeline, GError **error);
/* A new string: why the version reads documents, or why not. */
char *version_documents_reason(const Version *version);
