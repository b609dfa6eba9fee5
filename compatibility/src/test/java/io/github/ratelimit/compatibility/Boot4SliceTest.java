package io.github.ratelimit.compatibility;

import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

@WebMvcTest
class Boot4SliceTest extends MvcSlice {}
