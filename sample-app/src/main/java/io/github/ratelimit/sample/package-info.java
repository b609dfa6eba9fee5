/** A small bookshop API. Its limits are in application.yml and on the methods. */
@NullMarked
package io.github.ratelimit.sample;

import org.jspecify.annotations.NullMarked;
