#include "hardening/fix/compose/stock.h"

#include <string.h>

/* The first that fits counts. Others' builds of a server have other users and paths, so a row that
 * names those is for the official image alone. */
static const struct stock stocks[] = {
    {"library/postgres postgis/postgis pgvector/pgvector", "postgres", "/var/run/postgresql",
     .by_file = "POSTGRES_PASSWORD", .keeps_data = true},
    {"library/mysql library/mariadb", "mysql", "/var/run/mysqld",
     .by_file = "MYSQL_PASSWORD MYSQL_ROOT_PASSWORD MARIADB_PASSWORD MARIADB_ROOT_PASSWORD",
     .keeps_data = true},
    {"library/mongo", "mongodb", "", .by_file = "MONGO_INITDB_ROOT_PASSWORD", .keeps_data = true},
    {"library/redis", "redis", "", "/data", .keeps_data = true},
    {"valkey/valkey", "valkey", "", "/data", .keeps_data = true},
    {"library/nginx", .scratch = "/var/cache/nginx /run"},
    {"library/docker */dind */buildkit", .runs_containers = true},
    {"*/httpd */caddy */traefik */haproxy */nginx */nginx-unprivileged", .keeps_data = false},
    {"*/postgres */postgresql */timescaledb* */mysql */mysql-server */mariadb */mongo */mongodb "
     "*/redis */redis-stack* */valkey */memcached */rabbitmq */*kafka */elasticsearch */opensearch "
     "*/clickhouse* */cassandra */couchdb */influxdb */neo4j */minio */qdrant */chroma */weaviate "
     "*/milvus */ollama",
     .keeps_data = true},
};

const struct stock *stock_find(struct arena *arena, const char *image)
{
    if (!image)
        return NULL;
    struct strings parts = text_split(arena, (struct span){image, strcspn(image, "@")}, "/");
    if (parts.count == 0)
        return NULL;
    const char *last = parts.items[parts.count - 1];
    const char *owner = parts.count > 1 ? parts.items[parts.count - 2] : "library";
    const char *name =
        arena_printf(arena, "%s/%.*s", text_equal(owner, "docker.io") ? "library" : owner,
                     (int)strcspn(last, ":"), last);
    FOR_EACH_IN_TABLE (stock, stocks)
        if (text_matches(name, stock->names))
            return stock;
    return NULL;
}
