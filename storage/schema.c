#include "storage/schema.h"

#include "storage/attribute_blocks.h"

#define APPLICATION_ID 0x66637364 /* "fcsd" */

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* blobs hold numbers as they lie in memory */

/* A time of data is in microseconds since 1970 UTC, or is a step; every other time is in microseconds, with 0
 * for never. Numbers in blobs are little-endian, and floating-point ones IEEE 754. */
static const char format_1[] =
    /* `steps` is NULL until the first point or document. `zone` is NULL for UTC, and `retention` is a period
     * as users write it, or NULL. `stamp` counts the commits that touched the dataset, folds included. */
    "CREATE TABLE datasets (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " created INTEGER NOT NULL, steps INTEGER, zone TEXT, retention TEXT,"
    " stamp INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0,"
    " points_written INTEGER NOT NULL DEFAULT 0, writes INTEGER NOT NULL DEFAULT 0,"
    " documents INTEGER NOT NULL DEFAULT 0, embedded INTEGER NOT NULL DEFAULT 0,"
    " width INTEGER NOT NULL DEFAULT 0, attributes INTEGER NOT NULL DEFAULT 0) STRICT;"

    /* Apart from `datasets`, whose row every write changes, because it may be long. `reading` is JSON, which
       api/formats/reading.h describes. */
    "CREATE TABLE readings (dataset INTEGER PRIMARY KEY, reading TEXT NOT NULL) STRICT;"

    /* `first`, `last` and `count` describe the series' chunks. What the log's rows up to the id `folded` say
     * of the series is void. A series without a point in either place has no row. */
    "CREATE TABLE series (id INTEGER PRIMARY KEY, dataset INTEGER NOT NULL, item TEXT NOT NULL,"
    " field TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, count INTEGER NOT NULL,"
    " folded INTEGER NOT NULL) STRICT;"

    /* A series' chunks do not overlap. chunk_rows.c describes `data`. */
    "CREATE TABLE chunks (id INTEGER PRIMARY KEY, series INTEGER NOT NULL, first INTEGER NOT NULL,"
    " last INTEGER NOT NULL, count INTEGER NOT NULL, encoding INTEGER NOT NULL, data BLOB NOT NULL) STRICT;"
    "CREATE INDEX chunks_by_time ON chunks (series, first, last, count);"

    /* One row a write. log.c describes `entries`. */
    "CREATE TABLE log (id INTEGER PRIMARY KEY, entries BLOB NOT NULL) STRICT;"

    /* `name` is the user's id, `latest` the later of `time` and `about`, and `embedding` is float32.
     * documents.c describes `digest`. */
    "CREATE TABLE documents (id INTEGER PRIMARY KEY, dataset INTEGER NOT NULL, name TEXT, item TEXT,"
    " time INTEGER NOT NULL, about INTEGER NOT NULL, latest INTEGER NOT NULL, digest INTEGER NOT NULL,"
    " embedding BLOB, text TEXT) STRICT;"
    "CREATE UNIQUE INDEX documents_by_time ON documents (dataset, time, digest);"
    "CREATE UNIQUE INDEX documents_by_name ON documents (dataset, name) WHERE name IS NOT NULL;"
    "CREATE INDEX documents_embedded ON documents (dataset, latest, time, digest, item)"
    " WHERE embedding IS NOT NULL;"

    /* `value` is a REAL for a number and TEXT for a category. */
    "CREATE TABLE attributes (dataset INTEGER NOT NULL, item TEXT NOT NULL, name TEXT NOT NULL,"
    " value ANY NOT NULL, PRIMARY KEY (dataset, item, name)) STRICT, WITHOUT ROWID;"

    /* `active` is a version's number, or 0. The last five columns are a ScheduleState. */
    "CREATE TABLE models (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " dataset TEXT NOT NULL, spec TEXT NOT NULL, generation INTEGER NOT NULL DEFAULT 1,"
    " created INTEGER NOT NULL, updated INTEGER NOT NULL, active INTEGER NOT NULL DEFAULT 0,"
    " pinned INTEGER NOT NULL DEFAULT 0, last_number INTEGER NOT NULL DEFAULT 0,"
    " trained INTEGER NOT NULL DEFAULT 0, points_written INTEGER NOT NULL DEFAULT 0,"
    " writes INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0,"
    " failures INTEGER NOT NULL DEFAULT 0) STRICT;"

    /* `bytes` carry a format number of their own. */
    "CREATE TABLE versions (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE, number INTEGER NOT NULL,"
    " generation INTEGER NOT NULL, created INTEGER NOT NULL, job INTEGER NOT NULL, dataset TEXT NOT NULL,"
    " provisional INTEGER NOT NULL, kind TEXT NOT NULL, spec TEXT NOT NULL, report TEXT NOT NULL, bytes BLOB "
    "NOT NULL,"
    " UNIQUE (model, number)) STRICT;"

    /* `type` is 0 train, 1 backtest; `state` is 0 queued, 1 running, 2 succeeded, 3 failed, 4 cancelled. */
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE, type INTEGER NOT NULL,"
    " state INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0, created INTEGER NOT NULL,"
    " started INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0,"
    " version INTEGER NOT NULL DEFAULT 0, promoted INTEGER NOT NULL DEFAULT 0, cause TEXT, request TEXT,"
    " error TEXT, result TEXT) STRICT;"
    "CREATE INDEX jobs_by_model ON jobs (model, state);";

static const char format_2[] =
    /* The points of a field that has rows here are codes, which count from 0 in each field. */
    "CREATE TABLE categories (dataset INTEGER NOT NULL, field TEXT NOT NULL, code INTEGER NOT NULL,"
    " text TEXT NOT NULL, PRIMARY KEY (dataset, field, code), UNIQUE (dataset, field, text))"
    " STRICT, WITHOUT ROWID;";

static const char format_3[] =
    /* Versions that follow one another by routine share a vigil, whose id is that of the first. `state` is a
     * VigilRecord or NULL, and `notches` is
     * a Widening, which holds for origins from the time `since` on. */
    "CREATE TABLE vigils (id INTEGER PRIMARY KEY, model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,"
    " first_number INTEGER NOT NULL, state BLOB) STRICT;"
    "CREATE TABLE version_vigils (version INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE,"
    " vigil INTEGER NOT NULL) STRICT;"
    "CREATE TABLE widenings (vigil INTEGER NOT NULL REFERENCES vigils ON DELETE CASCADE,"
    " since INTEGER NOT NULL, notches BLOB NOT NULL, PRIMARY KEY (vigil, since)) STRICT, WITHOUT ROWID;"
    "INSERT INTO vigils (id, model, first_number) SELECT id, model, number FROM versions;"
    "INSERT INTO version_vigils SELECT id, id FROM vigils;"
    /* This is how a spec that left `retrain` out was stored. */
    "UPDATE models SET spec = json_set(spec, '$.retrain.on_drift', json('true')) WHERE json_valid(spec)"
    " AND spec -> 'task' IS NULL AND spec -> 'retrain' = '{\"every\":\"1d\",\"if_new_data\":true}';"
    /* `made` is the float32 vector that the dataset's `embedder` made of a text that came without an
     * embedding: NULL until it has, and empty if it refused. The dataset's row counts both kinds. */
    "ALTER TABLE documents ADD COLUMN made BLOB;"
    "ALTER TABLE datasets ADD COLUMN embedder TEXT;"
    "ALTER TABLE datasets ADD COLUMN made_width INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE datasets ADD COLUMN made INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE datasets ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;"
    /* A line for each OffsetSpan of the posted points: its first time, its last, and its minutes. */
    "ALTER TABLE datasets ADD COLUMN offsets TEXT;"
    /* `over_cap` counts the points of feeds that the cap on series refused. A series has ended unless `ended`
     * is 0 or it has a later point. `kind` is a FedKind. */
    "ALTER TABLE datasets ADD COLUMN over_cap INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE datasets ADD COLUMN retention_is_default INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE series ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE fed_fields (dataset INTEGER NOT NULL, field TEXT NOT NULL, kind INTEGER NOT NULL,"
    " PRIMARY KEY (dataset, field)) STRICT, WITHOUT ROWID;"
    /* Each model that has answered under a server's name, in order, by the float32 vector of one sentence. */
    "CREATE TABLE embedders (id INTEGER PRIMARY KEY, name TEXT NOT NULL, fingerprint BLOB NOT NULL) STRICT;"
    /* storage/ledger.h describes these three. `name_bytes` is what the model's series take. */
    "CREATE TABLE ledgers (model INTEGER PRIMARY KEY REFERENCES models ON DELETE CASCADE, basis TEXT NOT "
    "NULL,"
    " version INTEGER, revision INTEGER, newest INTEGER, series INTEGER, watched INTEGER, step_seconds REAL,"
    " note TEXT, entries INTEGER NOT NULL DEFAULT 0, name_bytes INTEGER NOT NULL DEFAULT 0) STRICT;"
    "CREATE TABLE ledger_series (id INTEGER PRIMARY KEY,"
    " model INTEGER NOT NULL REFERENCES ledgers ON DELETE CASCADE, item TEXT NOT NULL, field TEXT NOT NULL,"
    " seen INTEGER NOT NULL, recorded INTEGER NOT NULL, is_rate INTEGER NOT NULL) STRICT;"
    "CREATE INDEX ledger_series_by_model ON ledger_series (model);"
    /* `knots` are the float64 quantiles at marginal_levels. `settled` is 1 once it has had an actual. */
    "CREATE TABLE ledger_entries (model INTEGER NOT NULL REFERENCES ledgers ON DELETE CASCADE,"
    " time INTEGER NOT NULL, series INTEGER NOT NULL, lead INTEGER NOT NULL, version INTEGER NOT NULL,"
    " replayed INTEGER NOT NULL, settled INTEGER NOT NULL, actual REAL, scale REAL, own_low REAL, own_high "
    "REAL,"
    " knots BLOB NOT NULL, PRIMARY KEY (model, time, series DESC, lead DESC)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX documents_plain ON documents (dataset, latest, time, digest, item) WHERE embedding IS NULL;"
    "CREATE INDEX documents_waiting ON documents (dataset) WHERE embedding IS NULL AND made IS NULL;";

static const char format_4[] =
    /* SQLite notices damage to its own structures, but not to the bytes of a blob. chunk_rows.c and log.c
       describe these. They are NULL in older rows. */
    "ALTER TABLE chunks ADD COLUMN checksum INTEGER;"
    "ALTER TABLE log ADD COLUMN checksum INTEGER;"
    /* NULL unless a deletion is unfinished. deletion.c describes it. */
    "ALTER TABLE datasets ADD COLUMN deleting TEXT;";

static const char format_5[] =
    /* These take the place of `attributes`. attribute_blocks.c describes them. */
    "CREATE TABLE attribute_blocks (id INTEGER PRIMARY KEY, dataset INTEGER NOT NULL, item TEXT NOT NULL,"
    " name TEXT NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL) STRICT;"
    "CREATE UNIQUE INDEX attribute_blocks_in_order ON attribute_blocks (dataset, item, name);"
    /* One index serves listings and forecasts. No column of it is NULL, which would void its uniqueness. The
     * other holds only the documents that were known before they applied. */
    "DROP INDEX documents_embedded; DROP INDEX documents_plain; DROP INDEX documents_by_time;"
    "CREATE UNIQUE INDEX documents_by_time ON documents"
    " (dataset, time, digest, about, ifnull(item, 0), embedding IS NULL);"
    "CREATE INDEX documents_ahead ON documents"
    " (dataset, latest, time, digest, about, ifnull(item, 0), embedding IS NULL) WHERE latest > time;";

static void pack_attributes(Sql *sql)
{
    AttributePacker packer = {.sql = sql};
    Query query = QUERY(sql, "SELECT dataset, item, name, typeof(value) = 'text', value FROM attributes"
                             " ORDER BY dataset, item, name");
    while (query_next(&query)) {
        if (query_int(&query, 0) != packer.dataset)
            attribute_packer_finish(&packer);
        packer.dataset = query_int(&query, 0);
        bool is_category = query_int(&query, 3);
        Attribute attribute = {(char *)query_name(&query, 1), (char *)query_name(&query, 2),
                               is_category ? (char *)query_name(&query, 4) : NULL,
                               is_category ? 0 : query_real(&query, 4)};
        attribute_packer_add(&packer, &attribute, SIZE_MAX);
    }
    attribute_packer_finish(&packer);
    query_end(&query);
    sql_script(sql, "DROP TABLE attributes");
}

static void finish_format_5(Sql *sql)
{
    pack_attributes(sql);
    /* vectors.c makes it once an embedding server has answered. */
    if (!SQL_NUMBER(sql, "SELECT count(embedder) FROM datasets"))
        sql_script(sql, "DROP INDEX documents_waiting");
}

/* Step n takes a file from user_version n to n + 1. A step that has been released never changes. */
static const struct {
    const char *script;
    void (*then)(Sql *sql); /* what SQL cannot do; may be NULL */
} steps[] = {
    {format_1, NULL}, {format_2, NULL}, {format_3, NULL}, {format_4, NULL}, {format_5, finish_format_5}};
#define FORMAT ((int64_t)G_N_ELEMENTS(steps))

static bool check_identity(Sql *sql, int64_t format)
{
    int64_t application = SQL_NUMBER(sql, "PRAGMA application_id");
    bool empty = !application && !format && !SQL_NUMBER(sql, "SELECT count(*) FROM sqlite_schema");
    if (!empty && (application != APPLICATION_ID || format < 1))
        return sql_fail(sql, ERROR_CONFLICT, "it is another program's database: choose another directory");
    if (format > FORMAT)
        return sql_fail(sql, ERROR_CONFLICT,
                        "a newer release wrote it (format %" G_GINT64_FORMAT ", and this one reads up to "
                        "%" G_GINT64_FORMAT "): upgrade forecastd",
                        format, FORMAT);
    return sql_ok(sql);
}

void schema_stamp(Sql *sql)
{
    g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", (int)FORMAT);
    sql_script(sql, stamp);
}

static void migrate(Sql *sql, int64_t format)
{
    g_autofree char *identity = g_strdup_printf("PRAGMA application_id = %d", APPLICATION_ID);
    for (int64_t step = format; step < FORMAT; step++) {
        sql_script(sql, steps[step].script);
        if (steps[step].then)
            steps[step].then(sql);
    }
    sql_script(sql, identity);
    schema_stamp(sql);
    if (format > 0)
        g_prefix_error(&sql->error, "it could not be upgraded, and is still as its own release left it: ");
}

bool schema_prepare(Sql *sql)
{
    int64_t format = SQL_NUMBER(sql, "PRAGMA user_version");
    if (!check_identity(sql, format))
        return false;
    if (format == 0)
        sql_script(sql, "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL");
    /* Debian's secure_delete would write every freed page once more, and folds free pages all the time. */
    sql_script(sql, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                    "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096");
    sql_script(sql, "BEGIN");
    if (format < FORMAT)
        migrate(sql, format);
    return sql_ok(sql);
}
