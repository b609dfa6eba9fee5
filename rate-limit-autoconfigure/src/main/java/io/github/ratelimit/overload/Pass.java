package io.github.ratelimit.overload;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one request holds at the gates and breakers. Any thread may close it. */
public final class Pass {

    private static final int NO_VERDICT = 400;

    private final List<String> met = new ArrayList<>(2);
    private final List<Gate.Place> places = new ArrayList<>(2);
    private final List<Breaker> breakers = new ArrayList<>(0);

    /** Returns true the first time that it is asked about a name. */
    synchronized boolean meets(String name) {
        return !met.contains(name) && met.add(name);
    }

    synchronized void add(Gate.Place place) {
        places.add(place);
    }

    synchronized void add(Breaker breaker) {
        breakers.add(breaker);
    }

    /** Notes that the response is a stream, whose length says nothing of the load. Once it has begun, it has succeeded. */
    public synchronized void becomeStream(boolean begun) {
        places.forEach(Gate.Place::becomeStream);
        if (begun) {
            leaveBreakers(200);
        }
    }

    /** Ends a request that the application answered on this route. */
    public synchronized void close(String route, int status) {
        end(route, status);
    }

    /** Ends a request that says nothing of the application's health: the limiter refused it, or its caller left. */
    public synchronized void abandon() {
        end(null, NO_VERDICT);
    }

    private void end(@Nullable String route, int status) {
        for (Gate.Place place : places) {
            place.leave(route);
        }
        places.clear();
        leaveBreakers(status);
    }

    private void leaveBreakers(int status) {
        for (Breaker breaker : breakers) {
            breaker.leave(status);
        }
        breakers.clear();
    }
}
