<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.github.ratelimit</groupId>
  <artifactId>rate-limit-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>Rate Limit</name>
  <description>Exact rate limits for Spring Boot</description>

  <modules>
    <module>test-servers</module>
    <module>rate-limit-autoconfigure</module>
    <module>rate-limit-starter</module>
    <module>rate-limit-test</module>
    <module>entry-points</module>
    <module>sample-app</module>
    <module>compatibility</module>
    <module>benchmarks</module>
    <module>rate-limit-replay</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
    <spring-boot.version>4.2.0</spring-boot.version>
    <spring-cloud.version>5.1.0</spring-cloud.version>
    <blockhound.version>1.0.18.RELEASE</blockhound.version>
    <spring-ai.version>2.0.2</spring-ai.version>
    <!-- Gradle gives an app the highest version that any POM names. So what our POMs pass on to an app has the versions
         of the oldest Spring Boot that we support, and the app's own Spring Boot lifts them. -->
    <oldest.spring-boot.version>3.5.0</oldest.spring-boot.version>
    <oldest.caffeine.version>3.2.0</oldest.caffeine.version>
    <oldest.jspecify.version>1.0.0</oldest.jspecify.version>
    <test.timeout.seconds>300</test.timeout.seconds>
    <test.fork.timeout.seconds>1800</test.fork.timeout.seconds>
    <!-- The last Error Prone that runs on Java 17. -->
    <error-prone.version>2.42.0</error-prone.version>
    <nullaway.version>0.14.4</nullaway.version>
    <error-prone.options>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/target/.*</error-prone.options>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <!-- Tests are short-lived: the optimising compiler would cost more than it saves. -->
            <argLine>-XX:TieredStopAtLevel=1</argLine>
            <!-- An interrupt does not end join(), so each test runs on a thread that JUnit can leave behind. A thread-local
                 that is set before the test, as by @WithMockUser, needs @Timeout(value = …, threadMode = SAME_THREAD). -->
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = ${test.timeout.seconds} s
                junit.jupiter.execution.timeout.thread.mode.default = SEPARATE_THREAD
                junit.jupiter.execution.timeout.mode = disabled_on_debug
              </configurationParameters>
            </properties>
            <!-- For what JUnit does not time: constructors, initialisers and extensions. -->
            <forkedProcessTimeoutInSeconds>${test.fork.timeout.seconds}</forkedProcessTimeoutInSeconds>
          </configuration>
        </plugin>
        <plugin>
          <!-- The jars that users get carry a POM with no parent, so that each can be installed by itself. -->
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <version>1.8.0</version>
          <configuration>
            <flattenMode>ossrh</flattenMode>
            <outputDirectory>${project.build.directory}</outputDirectory>
          </configuration>
          <executions>
            <execution>
              <phase>process-resources</phase>
              <goals>
                <goal>flatten</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <!-- The packages that users import. -->
            <sourceFileIncludes>
              <include>io/github/ratelimit/*.java</include>
              <include>io/github/ratelimit/ai/*.java</include>
              <include>io/github/ratelimit/client/*.java</include>
              <include>io/github/ratelimit/gateway/*.java</include>
              <include>io/github/ratelimit/reactive/*.java</include>
              <include>io/github/ratelimit/test/*.java</include>
            </sourceFileIncludes>
            <doclint>all,-missing</doclint>
            <failOnWarnings>true</failOnWarnings>
            <detectOfflineLinks>false</detectOfflineLinks>
            <quiet>true</quiet>
          </configuration>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <!-- Holds the packages that users import to the released API, which scripts/record-release puts in the module. -->
          <groupId>com.github.siom79.japicmp</groupId>
          <artifactId>japicmp-maven-plugin</artifactId>
          <version>0.27.0</version>
          <configuration>
            <oldVersion>
              <file>
                <path>${project.basedir}/released-api.jar</path>
              </file>
            </oldVersion>
            <parameter>
              <includes>
                <include>io.github.ratelimit</include>
                <include>io.github.ratelimit.ai</include>
                <include>io.github.ratelimit.client</include>
                <include>io.github.ratelimit.gateway</include>
                <include>io.github.ratelimit.reactive</include>
                <include>io.github.ratelimit.test</include>
              </includes>
              <!-- Applications call these interfaces. CHANGELOG.md has the step for one that implements them too. -->
              <excludes>
                <exclude>io.github.ratelimit.Decision#limits()</exclude>
                <exclude>io.github.ratelimit.RateLimiter#acquireAsync(java.lang.String,java.lang.String,long,java.time.Duration)</exclude>
              </excludes>
              <!-- A released class that users never saw implements this internal interface, which has moved. -->
              <ignoreMissingClassesByRegularExpressions>
                <ignoreMissingClassesByRegularExpression>io\.github\.ratelimit\.store\..*</ignoreMissingClassesByRegularExpression>
              </ignoreMissingClassesByRegularExpressions>
              <includeExclusively>true</includeExclusively>
              <onlyModified>true</onlyModified>
              <ignoreMissingOldVersion>false</ignoreMissingOldVersion>
              <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
              <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
              <!-- This is how japicmp reports an annotation's new attribute, even one with a default. The API has no
                   abstract class, and an attribute without a default would stop our own tests from compiling. -->
              <overrideCompatibilityChangeParameters>
                <overrideCompatibilityChangeParameter>
                  <compatibilityChange>METHOD_ABSTRACT_ADDED_TO_CLASS</compatibilityChange>
                  <binaryCompatible>true</binaryCompatible>
                  <sourceCompatible>true</sourceCompatible>
                  <semanticVersionLevel>MINOR</semanticVersionLevel>
                </overrideCompatibilityChangeParameter>
              </overrideCompatibilityChangeParameters>
            </parameter>
          </configuration>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>cmp</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-maven-plugin</artifactId>
          <version>${spring-boot.version}</version>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <showWarnings>true</showWarnings>
          <compilerArgs>
            <arg>-XDcompilePolicy=simple</arg>
            <arg>--should-stop=ifError=FLOW</arg>
          </compilerArgs>
          <annotationProcessorPaths>
            <path>
              <groupId>com.google.errorprone</groupId>
              <artifactId>error_prone_core</artifactId>
              <version>${error-prone.version}</version>
            </path>
            <path>
              <groupId>com.uber.nullaway</groupId>
              <artifactId>nullaway</artifactId>
              <version>${nullaway.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>${error-prone.options} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.github.ratelimit</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>${error-prone.options} -Xep:NullAway:OFF</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
            <palantirJavaFormat>
              <version>2.103.0</version>
            </palantirJavaFormat>
          </java>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>check</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
