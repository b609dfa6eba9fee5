<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.ratelimit</groupId>
    <artifactId>rate-limit-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>compatibility</artifactId>
  <packaging>pom</packaging>
  <name>Rate Limit Compatibility</name>
  <description>Runs the built starter in apps on each supported Spring Boot</description>

  <dependencies>
    <dependency>
      <groupId>io.github.ratelimit</groupId>
      <artifactId>rate-limit-starter</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.ratelimit</groupId>
      <artifactId>rate-limit-test</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <!-- Each module depends on everything. Each run of its tests takes some of these off the class path. -->
    <tomcat>org.apache.tomcat.embed:*,org.springframework.boot:spring-boot-tomcat</tomcat>
    <jetty>org.eclipse.jetty*:*,org.springframework.boot:spring-boot-jetty</jetty>
    <security>org.springframework.security:*,org.springframework.boot:spring-boot-security*</security>
    <servlets>jakarta.servlet:*,org.springframework:spring-webmvc,org.springframework.boot:spring-boot-web*,org.springframework.boot:spring-boot-servlet</servlets>
    <spring-web>org.springframework:spring-web,org.springframework.boot:spring-boot-http-converter</spring-web>
  </properties>

  <modules>
    <module>boot-3.5</module>
    <module>boot-4.0</module>
    <module>boot-4.2</module>
    <module>http</module>
    <module>gradle</module>
    <module>kotlin</module>
  </modules>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <executions>
            <execution>
              <id>default-test</id>
              <configuration>
                <classpathDependencyExcludes>${first.without}</classpathDependencyExcludes>
                <systemPropertyVariables>
                  <stack>${first.stack}</stack>
                </systemPropertyVariables>
                <excludes combine.children="append">
                  <exclude>**/NoWebServerTest.java</exclude>
                  <exclude>**/VirtualThreadsTest.java</exclude>
                </excludes>
              </configuration>
            </execution>
            <execution>
              <id>other-container</id>
              <goals>
                <goal>test</goal>
              </goals>
              <configuration>
                <classpathDependencyExcludes>org.springdoc:*,${second.without}</classpathDependencyExcludes>
                <systemPropertyVariables>
                  <stack>${second.stack}</stack>
                </systemPropertyVariables>
                <includes>
                  <include>**/StarterTest.java</include>
                  <include>**/DeploymentTest.java</include>
                  <include>**/EndingsTest.java</include>
                  <include>**/VirtualThreadsTest.java</include>
                </includes>
                <reportNameSuffix>other-container</reportNameSuffix>
              </configuration>
            </execution>
            <execution>
              <id>no-web-server</id>
              <goals>
                <goal>test</goal>
              </goals>
              <configuration>
                <classpathDependencyExcludes>org.springdoc:*,${tomcat},${jetty},${security},${servlets},${third.without}</classpathDependencyExcludes>
                <systemPropertyVariables>
                  <stack>${third.stack}</stack>
                </systemPropertyVariables>
                <includes>
                  <include>**/NoWebServerTest.java</include>
                </includes>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
