# The table for rate-limit.store: jdbc. Include this file in a Liquibase changelog.
databaseChangeLog:
  - changeSet:
      id: rate-limit-state-1
      author: rate-limit
      changes:
        - sqlFile: { dbms: postgresql, path: schema-postgresql.sql, relativeToChangelogFile: true }
        - sqlFile: { dbms: "mysql, mariadb", path: schema-mysql.sql, relativeToChangelogFile: true }
        - sqlFile: { dbms: h2, path: schema-h2.sql, relativeToChangelogFile: true }
      rollback:
        - dropTable: { tableName: rate_limit_state }
