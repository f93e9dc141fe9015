package taskfarm.protocol;

import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;

/**
 * The master's answer to a {@link Request}.
 *
 * @param text the cause and the remedy, if the request was not carried out
 */
public record Reply(boolean done, String text) {
    public static final Reply DONE = new Reply(true, "");

    public byte[] toBytes() {
        RecordWriter out = new RecordWriter();
        out.begin("reply").put("done", done).put("text", text).end();
        return out.take();
    }

    public static Reply of(byte[] bytes) {
        return RecordScanner.first(bytes, in -> new Reply(in.has("done"), in.text("text")))
                .orElse(new Reply(false, "its reply is damaged; try again"));
    }
}
