package taskfarm.mpj;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The members of one of MPJ's objects, whatever their access and whichever loader its class is in. */
record ReflectiveAccess(Object owner) {
    private static final ClassValue<Map<String, Field>> BY_NAME = new ClassValue<>() {
        @Override
        protected Map<String, Field> computeValue(Class<?> type) {
            Map<String, Field> fields = new HashMap<>();
            for (Class<?> level = type; level != null; level = level.getSuperclass()) {
                for (Field field : level.getDeclaredFields()) {
                    field.setAccessible(true);
                    fields.putIfAbsent(field.getName(), field);
                }
            }
            return fields;
        }
    };

    <T> @Nullable T find(String name, Class<T> type) {
        try {
            return type.cast(field(name).get(owner));
        } catch (ReflectiveOperationException e) {
            throw unknownVersion(e);
        }
    }

    <T> T get(String name, Class<T> type) {
        return Objects.requireNonNull(find(name, type), name);
    }

    ReflectiveAccess inner(String name) {
        return new ReflectiveAccess(get(name, Object.class));
    }

    void set(String name, @Nullable Object value) {
        try {
            field(name).set(owner, value);
        } catch (ReflectiveOperationException e) {
            throw unknownVersion(e);
        }
    }

    void call(String name) {
        for (Class<?> level = owner.getClass(); level != null; level = level.getSuperclass()) {
            for (Method method : level.getDeclaredMethods()) {
                if (method.getName().equals(name)) {
                    invoke(method);
                    return;
                }
            }
        }
        throw unknownVersion(new NoSuchMethodException(name));
    }

    private void invoke(Method method) {
        try {
            method.setAccessible(true);
            method.invoke(owner);
        } catch (ReflectiveOperationException e) {
            throw unknownVersion(e);
        }
    }

    private Field field(String name) throws NoSuchFieldException {
        Field field = BY_NAME.get(owner.getClass()).get(name);
        if (field == null) {
            throw new NoSuchFieldException(name);
        }
        return field;
    }

    static IllegalStateException unknownVersion(ReflectiveOperationException cause) {
        return new IllegalStateException("the farm needs MPJ Express 0.44", cause);
    }
}
