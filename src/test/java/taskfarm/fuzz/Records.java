package taskfarm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import taskfarm.client.Phase;
import taskfarm.client.RunStatus;
import taskfarm.job.Event;
import taskfarm.job.State;
import taskfarm.journal.EventCodec;
import taskfarm.journal.Mailbox;
import taskfarm.journal.RecordScanner;
import taskfarm.os.Raw;
import taskfarm.protocol.Channel;
import taskfarm.protocol.Contact;
import taskfarm.protocol.Link;
import taskfarm.protocol.Message;
import taskfarm.protocol.Reply;
import taskfarm.protocol.Request;
import taskfarm.report.Format;
import taskfarm.report.History;
import taskfarm.report.HtmlReport;
import taskfarm.report.Progress;
import taskfarm.report.Results;
import taskfarm.report.StatusJson;
import taskfarm.report.StatusText;
import taskfarm.state.RunState;

/** Journal records, messages and requests. An input's lines lack their checksums, which a fuzzer would never get right. */
final class Records {
    private static final Instant NOW = Instant.ofEpochMilli(1_800_000_060_000L);
    private static final Pattern EMPTY_PATTERN = Pattern.compile("\t(name|matching)=[\t\n]");
    private static final ObjectMapper JSON = new ObjectMapper();

    private Records() {}

    static void journal(byte[] input, Path scratch) throws IOException {
        events(input, input.length);
        byte[] journal = withChecksums(input);
        List<Event> events = events(journal, journal.length);
        assertThat(events(journal, 7)).as("read in pieces").isEqualTo(events);
        RunState state = new RunState();
        History history = new History();
        for (Event event : events) {
            state.apply(event);
            history.accept(event);
        }
        boolean live = input.length % 2 == 0;
        if (!live) {
            state.abandon();
        }
        for (State kind : State.values()) {
            assertThat(state.inFileOrder().stream().filter(job -> job.state() == kind))
                    .hasSize(state.count(kind));
        }
        show(
                new RunStatus(state, live ? Phase.LIVE : state.finished() == null ? Phase.DEAD : Phase.ENDED, NOW),
                history);
    }

    static void messages(byte[] input, Path scratch) {
        receive(input);
        List<Message> messages = receive(withChecksums(input));
        if (messages != null) {
            // Once written, a message is in its plain form, which must come back as it is.
            List<Message> plain = resent(messages);
            assertThat(plain).hasSameSizeAs(messages).isEqualTo(resent(plain));
        }
    }

    /** The files through which commands and a master talk: a request, a reply, and how to reach the master. */
    static void requests(byte[] input, Path scratch) {
        for (byte[] bytes : List.of(input, withChecksums(input))) {
            // The command line refuses an empty pattern, so no request with one is ever written.
            if (!EMPTY_PATTERN.matcher(Raw.of(bytes)).find()) {
                request(bytes).ifPresent(request -> assertThat(request(request.toBytes()))
                        .contains(request));
            }
            Reply reply = Reply.of(bytes);
            assertThat(Reply.of(reply.toBytes())).isEqualTo(reply);
            Contact contact = Contact.of(bytes);
            if (contact != null) {
                assertThat(Contact.of(contact.toBytes()).toBytes()).isEqualTo(contact.toBytes());
            }
        }
    }

    private static Optional<Request> request(byte[] bytes) {
        return Request.of(new Mailbox.PendingRequest("1", Raw.of(bytes)));
    }

    private static void show(RunStatus status, History history) throws IOException {
        assertThat(String.join("", StatusText.lines(status))).as("status").doesNotContain("\033", "\007");
        Progress.bar(status.state(), NOW, 80);
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        StatusJson.write(status, json);
        assertThat(JSON.readTree(json.toByteArray()).get("jobs").asInt())
                .isEqualTo(status.state().jobs());
        for (Format format : Format.values()) {
            new Results(status)
                    .table(status.state().inFileOrder(), new Results(status).defaultColumns(format))
                    .write(format, OutputStream.nullOutputStream());
        }
        String page = HtmlReport.render("jobs.txt", status, history);
        assertThat(page.contains("<xss")).as("the seeds' markup is in the page").isFalse();
    }

    static List<Event> events(byte[] bytes, int piece) {
        List<Event> events = new ArrayList<>();
        RecordScanner scanner = new RecordScanner(fields -> {
            Event event = EventCodec.read(fields);
            if (event != null) {
                events.add(event);
            }
        });
        for (int from = 0; from < bytes.length; from += piece) {
            scanner.feed(bytes, from, Math.min(bytes.length, from + piece));
        }
        scanner.finish();
        return events;
    }

    private static List<Message> resent(List<Message> messages) {
        Loop loop = new Loop();
        new Channel(loop).send(messages);
        return loop.drain();
    }

    /** Null where they are refused. */
    private static List<Message> receive(byte[] bytes) {
        Loop loop = new Loop();
        loop.send(Arrays.copyOf(bytes, bytes.length / 2));
        loop.send(Arrays.copyOfRange(bytes, bytes.length / 2, bytes.length));
        return loop.drain();
    }

    static byte[] withChecksums(byte[] input) {
        StringBuilder records = new StringBuilder();
        for (String line : Raw.of(input).split("\n")) {
            CRC32 checksum = new CRC32();
            checksum.update(Raw.bytes(line));
            if (!line.isEmpty()) {
                records.append(HexFormat.of().toHexDigits((int) checksum.getValue()));
                records.append(' ').append(line).append('\n');
            }
        }
        return Raw.bytes(records.toString());
    }

    private static final class Loop implements Link {
        private final Queue<byte[]> frames = new ArrayDeque<>();

        @Override
        public void send(byte[] frame) {
            frames.add(frame);
        }

        @Override
        public byte[] receive() {
            return frames.remove();
        }

        @Override
        public void close() {}

        List<Message> drain() {
            Channel channel = new Channel(this);
            List<Message> messages = new ArrayList<>();
            try {
                while (!frames.isEmpty()) {
                    messages.addAll(channel.receive());
                }
                return messages;
            } catch (IOException malformed) {
                return null;
            }
        }
    }
}
