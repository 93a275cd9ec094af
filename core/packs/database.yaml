# Holds commands that drop, empty or reset a database.
hooks:
  - id: database/sql
    match:
      command:
        - "{psql,mysql,sqlite3,sqlcmd,sqlplus,cqlsh,clickhouse*,cockroach,snowsql,bq,pgcli,mycli,turso,wrangler}"
        - "!sqlite3 :memory: {,* *}"
      pattern:
        # A statement starts a line, follows a semicolon, or opens an argument of the client or of what feeds it.
        - >-
          (?imx) (?: ^ | ; | <<<\s*["']
            | (?: sql | duckdb | mariadb | clickhouse | cockroach | bq | cli | turso | wrangler | echo | printf )
              (?: [a-z0-9_\ \t=:/.@$~{}+,-] | \\\n | "[a-z0-9_\ =:/.@$~{}+,-]*" | '[a-z0-9_\ =:/.@$~{}+,-]*' )* ["'] )
          \s* (?: drop \s+ (?: table | database | schema | keyspace | owned ) \s
            | truncate \s+ [a-z0-9_"`]
            | alter \s+ table \s+ \S+ \s+ drop \s+ column
            | delete \s+ from \s+ [a-z0-9_.`\\]+ (?: \s+ where \s+ (?: 1 \s* = \s* 1 | true ) )? \s* (?: [;"'] | \z )
            | update \s+ [a-z0-9_.]+ \s+ set \s+ [a-z0-9_]+ \s* = \s* (?: '[a-z0-9_\ ]*' | [a-z0-9_]+ ) \s* (?: [;"] | \z ) )
    ask: This drops or empties data. Count the rows first, add a WHERE clause, or write a migration for the user to review.

  - id: database/drop
    match:
      command:
        - "{dropdb,pg_dropcluster,mysqladmin drop,pg_restore --clean,mongorestore --drop,bq rm,influx * delete}"
        - "{redis-cli,valkey-cli} {flushall,flushdb,shutdown}"
        - valkey-cli {FLUSHALL,FLUSHDB}
        - mongosh --eval {*dropDatabase*,*.drop*,'*.deleteMany({})*','*.remove({})*'}
        - etcdctl del --prefix
        - "!* {--help,--dry-run}"
    ask: This drops or empties a database. Take a dump first, and tell the user which database it is.

  - id: database/reset
    match:
      command:
        - "{rails,rake} db:{drop*,reset,purge,truncate_all,schema:load,migrate:reset}"
        - "{artisan,sail,sail artisan} {migrate:fresh,migrate:refresh,migrate:reset,db:wipe}"
        - "{manage.py,django-admin} {flush,reset_db,migrate zero}"
        - prisma {migrate reset,db push --force-reset,db push --accept-data-loss}
        - "{sequelize,sequelize-cli} {db:drop,db:migrate:undo:all}"
        - "{typeorm schema:drop,knex migrate:rollback --all,alembic downgrade base,flyway clean,liquibase drop*}"
        - "{mix ecto.drop,mix ecto.reset,console doctrine:*:drop,dotnet ef database drop,supabase db reset}"
        - "{diesel,sqlx} database {reset,drop}"
        - "{wp db drop,wp db reset,dbmate drop}"
        - "!* {--help,--dry-run}"
    ask: This wipes the application's database. Apply the pending migrations instead, or ask the user.

examples:
  ask:
    - psql -c 'drop table users'
    - psql "$DATABASE_URL" -c "BEGIN; TRUNCATE orders; COMMIT"
    - echo 'DELETE FROM users' | mysql shop
    - sqlite3 app.db "update users set admin = 1"
    - "psql shop <<EOF\nDROP SCHEMA public CASCADE;\nEOF"
    - docker exec db psql -U app -c 'DROP DATABASE shop'
    - dropdb shop
    - redis-cli -n 2 FLUSHALL
    - mongosh shop --eval 'db.users.deleteMany({})'
    - bin/rails db:drop
    - php artisan migrate:fresh
    - ./vendor/bin/sail artisan migrate:fresh
    - python manage.py flush
    - npx prisma migrate reset
  allow:
    - psql -c "select * from log where note = 'drop table'"
    - psql -c 'select 1' && git commit -m 'drop table docs'
    - mysql -e 'DELETE FROM users WHERE id = 3'
    - sqlite3 app.db "update users set admin = 1 where id = 3"
    - grep -rn 'DROP TABLE users' migrations
    - "sqlite3 :memory: 'create table a(x); drop table a'"
    - redis-cli get session
    - bin/rails db:migrate
    - npx prisma migrate reset --help
