/* The map from patterns of tenants to the profiles that serve them. */
#include "user/contention/profiles/store_query.h"

static void read_rule(sqlite3_stmt *row, void *map)
{
	tenant_map_add(map, database_text(row, 0), database_text(row, 1));
}

int store_tenant_map(struct store *store, struct tenant_map *out, struct error *error)
{
	*out = (struct tenant_map){ 0 };
	return store_query(
		store, error, read_rule, out,
		"SELECT pattern, profile FROM rule ORDER BY"
		" length(replace(replace(pattern, '*', ''), '?', '')) DESC, length(pattern),"
		" pattern",
		"");
}

int store_map(struct store *store, const char *pattern, const char *profile, struct error *error)
{
	int err = store_begin(store, DATABASE_WRITE, error);

	if (!err)
		err = store_execute(store, error, "REPLACE INTO rule VALUES (?, ?)", "tt", pattern,
				    profile);
	return store_end(store, err, error);
}

int store_serving_profile(struct store *store, const struct conditions *conditions,
			  const char *tenant, struct profile **out, struct error *error)
{
	struct tenant_map map;
	int err = store_tenant_map(store, &map, error);

	if (!err)
		err = store_profile(store, conditions, tenant, out, error);
	if (!err && !*out)
		err = store_profile(store, conditions, tenant_map_serving(&map, tenant, false), out,
				    error);
	tenant_map_release(&map);
	return err;
}
