package io.github.ratelimit.internal.method;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;

import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.security.UserNames;
import io.github.ratelimit.internal.security.Users;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/**
 * A SpEL expression on a method's arguments, for a key or a cost. Evaluating it never throws, whatever a caller sends.
 */
final class ArgumentExpression {

    private static final System.Logger LOG = System.getLogger(ArgumentExpression.class.getName());
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final ParameterNameDiscoverer PARAMETER_NAMES = new DefaultParameterNameDiscoverer();
    private static final Set<SpelMessage> NULL_IN_PATH = EnumSet.of(
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL,
            SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED,
            SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE);

    /** A value must override toString() to be a key. Otherwise each instance would count as a new key. */
    private static final ClassValue<Boolean> OVERRIDES_TO_STRING = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    private final SpelExpression expression;
    private final String where;
    private final ValueClasses valueClasses;
    private final Map<String, Integer> argumentsUsed = new HashMap<>();

    /** Holds the accessors and resolvers, with their caches, for every evaluation. */
    private final StandardEvaluationContext shared = new StandardEvaluationContext();

    private final AtomicBoolean warned = new AtomicBoolean();

    ArgumentExpression(String text, AnnotatedMethod method, BeanFactory beans) {
        try {
            this.expression = PARSER.parseRaw(text);
        } catch (ParseException e) {
            throw new InvalidSettingException(
                    "",
                    "'" + text + "' is not an expression: " + e.getSimpleMessage() + ".",
                    "Write it like #order.customer.id.");
        }
        this.where = method.where();
        this.valueClasses = new ValueClasses(method.declaration());
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        // The context creates its accessors and resolvers on first use, which is not thread-safe, so force that now.
        shared.applyDelegatesTo(new StandardEvaluationContext());
        findArguments(expression.getAST(), parameters(method.declaration()), beans);
        argumentsUsed.forEach(
                (name, index) -> require(
                        !isPublisher(method.declaration().getParameterTypes()[index]),
                        "",
                        "'" + text + "' uses the argument '" + name
                                + "', whose value is not there yet when the call is counted.",
                        "Take the value itself as the argument, without Mono or Flux. For the signed-in user, write key = \"user\"."));
        RecordPaths.check(
                expression.getAST(),
                name -> argumentsUsed.containsKey(name)
                        ? method.declaration().getParameterTypes()[argumentsUsed.get(name)]
                        : Object.class);
    }

    private static boolean isPublisher(Class<?> type) {
        return type.getName().startsWith("reactor.core.publisher.")
                || type.getName().equals("org.reactivestreams.Publisher");
    }

    private static Map<String, Integer> parameters(Method method) {
        @Nullable String[] names = PARAMETER_NAMES.getParameterNames(method);
        Map<String, Integer> indexes = new LinkedHashMap<>();
        for (int i = 0; i < method.getParameterCount(); i++) {
            // Kotlin names no Continuation, which a suspend function takes as its last parameter.
            if (names != null && i < names.length && names[i] != null) {
                indexes.put(names[i], i);
            }
            indexes.putIfAbsent("p" + i, i);
            indexes.putIfAbsent("a" + i, i);
        }
        return indexes;
    }

    private void findArguments(SpelNode node, Map<String, Integer> parameters, BeanFactory beans) {
        String name = node instanceof VariableReference || node instanceof BeanReference
                ? node.toStringAST().substring(1)
                : "";
        if (node instanceof VariableReference && !name.equals("this")) {
            Integer index = parameters.get(name);
            if (index == null) {
                throw new InvalidSettingException(
                        "",
                        "'" + expression.getExpressionString() + "' uses the argument '" + name
                                + "', which the method does not have.",
                        Names.suggest(name, parameters.keySet())
                                + "Names need the compiler's -parameters flag; #p0 is the first argument.");
            }
            argumentsUsed.put(name, index);
        }
        require(
                !(node instanceof BeanReference) || beans.containsBean(name.replace("'", "")),
                "",
                "There is no bean '" + name + "'.",
                "Name a bean that exists.");
        for (int i = 0; i < node.getChildCount(); i++) {
            findArguments(node.getChild(i), parameters, beans);
        }
    }

    /** Returns the value as a key's text, or null if there is none. */
    @Nullable
    String text(@Nullable Object[] arguments) {
        Object value = evaluate(arguments);
        if (value instanceof Principal user) {
            // The text of an Authentication changes with the session and the address.
            return Users.isAuthenticated(user) ? UserNames.of(user) : null;
        }
        if (value != null && !OVERRIDES_TO_STRING.get(value.getClass())) {
            warnOnce("gives a " + value.getClass().getName() + ", which has no toString()");
            return null;
        }
        try {
            return value == null ? null : value.toString();
        } catch (RuntimeException e) {
            warnOnce("gives a value whose toString() threw " + e.getClass().getName());
            return null;
        }
    }

    /** Returns the value as a cost, rounded up; {@code otherwise} if it is missing. */
    long cost(@Nullable Object[] arguments, long otherwise) {
        Object value = evaluate(arguments);
        if (value instanceof Number number) {
            // A negative number is most often a large one that overflowed.
            return number.doubleValue() >= 0 ? (long) Math.ceil(number.doubleValue()) : Long.MAX_VALUE;
        }
        if (value != null) {
            warnOnce("gives a " + value.getClass().getName() + ", which is not a number");
        }
        return otherwise;
    }

    private @Nullable Object evaluate(@Nullable Object[] arguments) {
        StandardEvaluationContext context = new StandardEvaluationContext();
        shared.applyDelegatesTo(context);
        argumentsUsed.forEach((name, index) -> context.setVariable(name, valueClasses.argument(arguments, index)));
        try {
            return ValueClasses.unwrap(ObjectUtils.unwrapOptional(expression.getValue(context)));
        } catch (Exception e) {
            SpelMessage code = e instanceof SpelEvaluationException spel ? spel.getMessageCode() : null;
            if (code == null || !NULL_IN_PATH.contains(code)) {
                // The exception's message is left out, because it may quote an argument.
                warnOnce("failed with " + (code == null ? e.getClass().getName() : code));
            }
            return null;
        }
    }

    private void warnOnce(String what) {
        if (!warned.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The expression '" + expression.getExpressionString() + "' on " + where + " " + what
                            + ". Such calls are counted as if they had no key, at the policy's cost.");
        }
    }
}
