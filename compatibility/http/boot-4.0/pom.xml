<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.ratelimit</groupId>
    <artifactId>compatibility-http</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>compatibility-http-boot-4.0</artifactId>
  <name>Rate Limit over HTTP on Spring Boot 4.0</name>
  <description>WebFlux without servlets, and both flavours of Spring Cloud Gateway</description>

  <properties>
    <spring-boot.version>4.0.10</spring-boot.version>
    <spring-cloud.version>5.0.5</spring-cloud.version>
  </properties>

  <build>
    <testSourceDirectory>${project.basedir}/../src/test/java</testSourceDirectory>
    <testResources>
      <testResource>
        <directory>${project.basedir}/../src/test/resources</directory>
      </testResource>
    </testResources>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- The compiler finds the classes that these need. -->
          <testIncludes>
            <testInclude>**/LinkageTest.java</testInclude>
            <testInclude>**/NettyTest.java</testInclude>
            <testInclude>**/*GatewayTest.java</testInclude>
          </testIncludes>
          <implicit>class</implicit>
        </configuration>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.build.testSourceDirectory}</root>
                <root>${project.basedir}/../../src/test/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
