<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.ratelimit</groupId>
    <artifactId>rate-limit-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>entry-points</artifactId>
  <packaging>pom</packaging>
  <name>Rate Limit Entry Points</name>
  <description>Tests of each way into an app, over its real protocol. Each module has its own class path</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <modules>
    <module>messaging</module>
    <module>rpc</module>
    <module>ai</module>
    <module>benchmarks</module>
    <module>protocol-benchmarks</module>
  </modules>

  <dependencies>
    <dependency>
      <groupId>io.github.ratelimit</groupId>
      <artifactId>rate-limit-starter</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.ratelimit</groupId>
      <artifactId>rate-limit-test</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.ratelimit</groupId>
      <artifactId>test-servers</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
