databaseChangeLog:
  - include:
      file: io/github/ratelimit/jdbc/changelog.yaml
