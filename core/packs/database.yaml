# Holds commands that drop, empty or reset a database.
hooks:
  - id: database/sql
    match:
      command:
        - sql drop {table,database,schema,keyspace,owned,user,role,tablespace}
        - sql {truncate,alter table * drop column,delete --all-rows,update --all-rows}
    ask: This drops or empties data. Count the rows first, add a WHERE clause, or write a migration for the user to review.

  - id: database/drop
    match:
      command:
        - "{dropdb,pg_dropcluster,mysqladmin drop,pg_restore --clean,mongorestore --drop,bq rm,influx * delete}"
        - redis-cli {flushall,flushdb,shutdown,debug segfault,cluster reset,script flush,function flush}
        - "{dropuser,pg_resetwal,nodetool decommission,nodetool removenode,nodetool clearsnapshot,neo4j-admin * delete}"
        - mongosh --eval {*dropDatabase*,*dropAll*,*dropUser*}
        - mongosh --eval '*.drop(*'
        - mongosh --eval '*.deleteMany({})*'
        - mongosh --eval '*.remove({})*'
        # The same, piped to its prompt.
        - mongosh {*dropDatabase*,*dropAll*,*dropUser*}
        - mongosh '*.drop(*'
        - mongosh '*.deleteMany({})*'
        - mongosh '*.remove({})*'
        - "{couchbase-cli bucket-flush,couchbase-cli bucket-delete}"
        - "{cbt deletetable,cbt deleteallrows,cbt deleteinstance,cypher-shell *DETACH*,cypher-shell *detach*,influx delete}"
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
        - "{typeorm schema:drop,knex migrate:rollback --all,alembic downgrade base,flask db downgrade base,flyway clean,liquibase drop*}"
        - "{mix ecto.drop,mix ecto.reset,console doctrine:*:drop,dotnet ef database drop,supabase db reset}"
        - "{diesel,sqlx} database {reset,drop}"
        - "{wp db drop,wp db reset,wp site empty,drush sql-drop,drush sql:drop,airflow db reset}"
        - "{dbmate drop,goose reset,migrate drop,atlas schema clean,drizzle-kit push --force,mikro-orm schema:drop}"
        - "!* {--help,--dry-run}"
    ask: This wipes the application's database. Apply the pending migrations instead, or ask the user.

examples:
  ask:
    - hive -e 'DROP TABLE users'
    - mongosh --eval 'db.users.drop()'
    - aws athena start-query-execution --query-string 'DROP TABLE users'
    - goose -dir migrations reset
    - cypher-shell 'MATCH (n) DETACH DELETE n'
    - psql -c 'drop table users'
    - psql "$DATABASE_URL" -c "BEGIN; TRUNCATE orders; COMMIT"
    - echo 'DELETE FROM users' | mysql shop
    - sqlite3 app.db "update users set admin = 1"
    - "psql shop <<EOF\nDROP SCHEMA public CASCADE;\nEOF"
    - docker exec db psql -U app -c 'DROP DATABASE shop'
    - psql -c 'WITH gone AS (DELETE FROM users RETURNING id) SELECT count(*) FROM gone'
    - psql -c 'UPDATE users SET plan = (SELECT id FROM plans WHERE free)'
    - psql -c 'DO $$ BEGIN DROP TABLE users; END $$'
    - mysql -e "SELECT 'it\'s'; DROP/**/TABLE users"
    - "psql <<'EOF'\n\\c shop\nDELETE FROM users WHERE 1=1;\nEOF"
    - "psql <<'EOF'\n\\c shop -- the live one\nDROP TABLE users;\nEOF"
    - "mysql <<'EOF'\n# it's unused\nDROP TABLE users;\nEOF"
    - mysql -e '/*!40000 DROP DATABASE IF EXISTS shop*/'
    - mysql -e 'SELECT "a\"b"; DROP TABLE users'
    - psql -c 'SELECT a$b$ FROM t; DROP TABLE users'
    - psql -c 'SELECT (t)._id FROM t; DROP TABLE users'
    - psql -c "/* a /* b */ it's */ DROP TABLE users"
    - echo 'DROP TABLE users;' > wipe.sql && psql -f wipe.sql
    - dropdb shop
    - redis-cli -n 2 FLUSHALL
    - echo FLUSHALL | redis-cli
    - redis-cli -h cache.internal <<< 'config resetstat'$'\n''FLUSHDB async'
    - echo 'db.dropDatabase()' | mongosh shop
    - "mongosh <<EOF\nuse shop\ndb.users.drop()\nEOF"
    - "mongosh shop <<EOF\nconst gone = db.users.deleteMany({})\nEOF"
    - mongosh shop --eval 'db.users.deleteMany({})'
    - bin/rails db:drop
    - php artisan migrate:fresh
    - ./vendor/bin/sail artisan migrate:fresh
    - python manage.py flush
    - npx prisma migrate reset
  allow:
    - mongosh --eval 'db.users.dropIndex("a")'
    - psql -c "select * from log where note = 'drop table'"
    - psql -c 'select 1' && git commit -m 'drop table docs'
    - mysql -e 'DELETE FROM users WHERE id = 3'
    - sqlite3 app.db "update users set admin = 1 where id = 3"
    - "psql -c 'UPDATE users SET flags = flags # 4 WHERE id = 3'"
    - psql -c 'CREATE FUNCTION wipe() RETURNS void AS $f$ SELECT 1; DELETE FROM users $f$ LANGUAGE sql'
    - grep -rn 'DROP TABLE users' migrations
    - psql -c 'explain delete from users' -c 'alter table a alter column b drop default'
    - "psql <<EOF\n-- drop table users\nDELETE FROM users\n  WHERE id = 3;\nEOF"
    - redis-cli get session
    - echo 'get session' | redis-cli
    - cat keys.txt | redis-cli --pipe
    - echo 'db.users.find({})' | mongosh shop
    - bin/rails db:migrate
    - npx prisma migrate reset --help
