package io.github.ratelimit.compatibility;

import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

@WebMvcTest
class Boot3SliceTest extends MvcSlice {}
