package taskfarm.os;

import java.util.function.Consumer;

/** Where the farm's own messages go, as raw lines. Any thread may call it, and it must not wait for a reader. */
public interface Notices {
    Notices IGNORED = asLines(line -> {});

    void note(String text);

    void warn(String text);

    /** Sends notes and warnings to one consumer, with a prefix on the warnings. */
    static Notices asLines(Consumer<String> lines) {
        return new Notices() {
            @Override
            public void note(String text) {
                lines.accept(text);
            }

            @Override
            public void warn(String text) {
                lines.accept("warning: " + text);
            }
        };
    }
}
