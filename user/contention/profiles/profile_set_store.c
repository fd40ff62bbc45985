/* All that a store holds, as a profile set. */
#include "user/base/memory.h"
#include "user/contention/profiles/profile_set.h"
#include "user/contention/profiles/store_query.h"

static void read_pair(sqlite3_stmt *row, void *target)
{
	struct profile_set *const set = target;
	const struct conditions conditions = row_conditions(row, 0);

	*APPEND(set->pairs, set->pair_count) = (struct measured_pair){
		.conditions = conditions_copy(&conditions),
		.pair = { xstrdup(database_text(row, 3)), xstrdup(database_text(row, 4)),
			  row_measurement(row, 5) },
		.saved_at = sqlite3_column_int64(row, 8),
	};
}

static void read_working_sets(sqlite3_stmt *row, void *target)
{
	struct profile_set *const set = target;

	*APPEND(set->working_sets, set->working_set_count) =
		(struct host_working_sets){ xstrdup(database_text(row, 0)),
					    row_working_sets(row, 1) };
}

int profile_set_load(struct profile_set *set, struct store *store, struct error *error)
{
	int err = store_begin(store, DATABASE_READ, error);

	set->profile_source = xstrdup(store_path(store));
	set->pair_source = xstrdup(store_path(store));
	if (!err)
		err = store_profiles(store, NULL, &set->profiles, &set->profile_count, error);
	if (!err)
		err = store_query(store, error, read_pair, set,
				  "SELECT " KEY ", victim, aggressor, pd, low, high, saved_at"
				  " FROM pairs ORDER BY " KEY ", victim, aggressor",
				  "");
	if (!err)
		err = store_query(store, error, read_working_sets, set,
				  "SELECT * FROM working_sets ORDER BY host_type", "");
	if (!err)
		err = store_tenant_map(store, &set->map, error);
	return store_end(store, err, error);
}

int profile_set_read_store(struct profile_set *set, const char *path, struct error *error)
{
	struct store *store = NULL;
	int err = store_open(path, DATABASE_READ, &store, error);

	if (!err)
		err = profile_set_load(set, store, error);
	store_close(store);
	return err;
}
