/** What all parts of the replay share. Imports run one way: cli, report, run, traffic, then rules and log. */
@NullMarked
package io.github.ratelimit.replay;

import org.jspecify.annotations.NullMarked;
