package taskfarm.protocol;

import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;

/**
 * The master's answer to a {@link Request}.
 *
 * @param text what it did; or the cause and the remedy, if the request was not carried out
 * @param tooLate whether that is because the run is ending
 */
public record Reply(boolean done, String text, boolean tooLate) {
    public static final Reply DONE = new Reply(true, "");
    public static final Reply TOO_LATE = new Reply(false, "the run is ending", true);

    public Reply(boolean done, String text) {
        this(done, text, false);
    }

    public byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        out.begin("reply")
                .put("done", done)
                .put("text", text)
                .put("late", tooLate)
                .end();
        return out.take();
    }

    public static Reply of(byte[] bytes) {
        return RecordScanner.first(bytes, in -> new Reply(in.has("done"), in.text("text"), in.has("late")))
                .orElse(new Reply(false, "its reply is damaged; try again"));
    }
}
