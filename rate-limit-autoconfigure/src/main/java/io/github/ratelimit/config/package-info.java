/**
 * Reads {@code rate-limit.*} from the environment, and reports each mistake with its file, line and fix.
 *
 * <p>Spring Boot's binder is not used for this. It splits a path pattern at a comma, turns an unquoted API key into
 * another number, lets an unset {@code ${...}} through, makes a second policy {@code myapi} beside {@code my-api} from an
 * environment variable, and scans all properties for each list that it binds.
 */
@NullMarked
package io.github.ratelimit.config;

import org.jspecify.annotations.NullMarked;
