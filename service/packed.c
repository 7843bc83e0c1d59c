#include "service/packed.h"

#include "service/stored.h"

bool pack_version(const Spec *spec, Version *version, EmbeddingsSeen seen, Packed *packed, GError **error)
{
    version_note_embeddings(version, seen);
    packed->bytes = version_save(version, error);
    packed->version = packed->bytes ? version_load(packed->bytes, error) : NULL;
    if (!packed->version)
        return false;
    packed->spec = stored_version_spec(spec, version);
    packed->report = stored_text(version_report(version));
    return true;
}

void packed_clear(Packed *packed)
{
    g_clear_pointer(&packed->bytes, g_bytes_unref);
    g_clear_pointer(&packed->version, version_unref);
    g_free(packed->spec);
    g_free(packed->report);
}
