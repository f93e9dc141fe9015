package taskfarm.protocol;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RecordWriter;
import taskfarm.os.Platform;

/** Messages over a link. A frame carries as many as are ready, and a long one spans several frames. */
public final class Channel {
    private final Link link;
    private final RecordWriter outgoing = new RecordWriter();
    private final RecordScanner incoming;
    private List<Message> received = new ArrayList<>();

    public Channel(Link link) {
        this.link = link;
        this.incoming = new RecordScanner(fields -> {
            Message message = MessageCodec.read(fields);
            if (message != null) {
                received.add(message);
            }
        });
    }

    public void send(Message message) {
        send(List.of(message));
    }

    public void send(List<Message> messages) {
        post(messages);
        link.deliver();
    }

    /**
     * Starts passing the messages of each frame to {@code messages}, and finally the link's failure to {@code failure}.
     */
    public void listen(Platform platform, Consumer<List<Message>> messages, Consumer<IOException> failure) {
        if (!link.onArrival(() -> take(messages, failure))) {
            platform.start("receiver", () -> {
                platform.favourThisThread();
                for (boolean open = true; open; ) {
                    open = take(messages, failure);
                }
            });
        }
    }

    private boolean take(Consumer<List<Message>> messages, Consumer<IOException> failure) {
        try {
            messages.accept(receive());
            return true;
        } catch (IOException e) {
            failure.accept(e);
            return false;
        }
    }

    private synchronized void post(List<Message> messages) {
        for (int i = 0; i < messages.size(); i++) {
            MessageCodec.write(outgoing, messages.get(i));
        }
        byte[] bytes = outgoing.take();
        if (bytes.length <= Link.MAX_FRAME) {
            link.send(bytes);
            return;
        }
        for (int from = 0; from < bytes.length; from += Link.MAX_FRAME) {
            link.send(Arrays.copyOfRange(bytes, from, Math.min(bytes.length, from + Link.MAX_FRAME)));
        }
    }

    /** Waits for a frame, and returns the messages that it completes. One thread calls it. */
    public List<Message> receive() throws IOException {
        byte[] frame = link.receive();
        received = new ArrayList<>(2);
        incoming.feed(frame, 0, frame.length);
        if (incoming.damagedBytes() > 0) {
            throw new IOException("a message was malformed");
        }
        return received;
    }

    public void close() {
        link.close();
    }
}
