/** Everything that an application imports. The packages below this one are internal and change without notice. */
@NullMarked
package io.github.ratelimit;

import org.jspecify.annotations.NullMarked;
