# Every limit holds across all instances that use one database. That is an H2 in this process unless spring.datasource names another.
rate-limit.store: jdbc
rate-limit.jdbc.initialize-schema: always
