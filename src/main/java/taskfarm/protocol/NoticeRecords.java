package taskfarm.protocol;

import java.util.function.BiConsumer;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;

/**
 * What a command says to a program that has started it, such as the Java API. After the hidden first word {@link
 * #OPTION}, the command writes each of its messages to stdout as a record with a kind, and leaves stderr to its jobs.
 */
public final class NoticeRecords {
    public static final String OPTION = "--notice-records";

    private NoticeRecords() {}

    /** What a person would have been shown. */
    public enum Kind {
        /** Text for stdout. */
        ANSWER,
        NOTE,
        WARNING,
        /** The reason why the command ends. */
        ERROR
    }

    public static byte[] of(Kind kind, String text) {
        RecordWriter out = new RecordWriter();
        out.begin("notice").put("kind", kind.name()).put("text", text).end();
        return out.take();
    }

    /** Returns a scanner for the command's stdout. It skips other lines, such as those that a login prints. */
    public static RecordScanner scanner(BiConsumer<Kind, String> receiver) {
        return new RecordScanner(in -> receiver.accept(in.constant("kind", Kind.class), in.text("text")));
    }
}
