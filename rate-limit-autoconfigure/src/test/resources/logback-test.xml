<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{0}: %msg%n%ex{6}</pattern>
    </encoder>
  </appender>
  <logger name="io.github.ratelimit" level="INFO"/>
  <logger name="redis.clients.jedis.Jedis" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
