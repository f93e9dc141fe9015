package taskfarm.workflow.submit;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import taskfarm.client.RunHandle;
import taskfarm.client.RunView;
import taskfarm.journal.RecordScanner;
import taskfarm.journal.RunPaths;
import taskfarm.os.FarmError;
import taskfarm.os.Notices;
import taskfarm.os.Raw;
import taskfarm.os.Threads;
import taskfarm.protocol.NoticeRecords;
import taskfarm.report.Printable;

/** A run whose master is a child of this process. */
final class LocalRun implements LaunchedRun {
    private static final int CANCEL_TIMEOUT_SECONDS = 60;
    private static final int KEPT_LINES = 12;
    private static final int BUFFER_BYTES = 4096;

    private final RunLauncher launcher;
    private final int masterBefore;
    private final Process process;
    private final Thread reader;
    private final Thread stderrReader;
    /** Only its reader writes it, and others read it once that thread has ended. */
    private String endOfStderr = "";

    private final Deque<String> lastLines = new ArrayDeque<>();

    LocalRun(RunLauncher launcher, Notices notices) {
        this.launcher = launcher;
        this.masterBefore = launcher.paths().requiredFolder().latestWriter();
        ProcessBuilder builder = launcher.command(launcher.runWords(List.of())).builder();
        try {
            process = builder.redirectInput(new File("/dev/null")).start();
        } catch (IOException e) {
            throw new FarmError("can't start " + launcher.schedulerPath() + " (" + FarmError.reason(e) + ")", e);
        }
        reader = Threads.start("run-notices", () -> readNotices(notices));
        stderrReader = Threads.start("run-stderr", this::keepEndOfStderr);
    }

    @Override
    public OptionalInt poll() {
        return process.isAlive() || reader.isAlive() || stderrReader.isAlive()
                ? OptionalInt.empty()
                : OptionalInt.of(process.exitValue());
    }

    /** A launcher or JVM that fails to start has said nothing but what is on stderr. */
    @Override
    public synchronized List<String> lines() {
        return (lastLines.isEmpty() ? endOfStderr.lines() : lastLines.stream())
                .map(Printable::line)
                .toList();
    }

    @Override
    public String progress() {
        return process.isAlive() ? "Running here" : "Ended with exit status " + process.exitValue();
    }

    @Override
    public Optional<RunView> view() {
        RunPaths paths = launcher.paths();
        return paths.requiredFolder().latestWriter() > masterBefore
                ? Optional.of(new RunHandle(paths, launcher.environment()).journal())
                : Optional.empty();
    }

    @Override
    public void cancel() {
        // Process.destroy would close the pipe too, and lose the closing summary.
        process.toHandle().destroy();
        try {
            process.waitFor(CANCEL_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void keep(String line) {
        lastLines.add(line);
        if (lastLines.size() > KEPT_LINES) {
            lastLines.remove();
        }
    }

    private void readNotices(Notices notices) {
        RecordScanner records = NoticeRecords.scanner((kind, text) -> {
            text.lines().forEach(this::keep);
            if (kind == NoticeRecords.Kind.WARNING) {
                notices.warn(text);
            } else {
                notices.note(text);
            }
        });
        byte[] buffer = new byte[BUFFER_BYTES];
        try (InputStream in = process.getInputStream()) {
            for (int count; (count = in.read(buffer)) >= 0; ) {
                records.feed(buffer, 0, count);
            }
        } catch (IOException e) {
            notices.warn("the rest of the run's messages are lost: " + e.getMessage());
        }
    }

    private void keepEndOfStderr() {
        try (InputStream in = process.getErrorStream()) {
            for (byte[] bytes = in.readNBytes(BUFFER_BYTES); bytes.length > 0; bytes = in.readNBytes(BUFFER_BYTES)) {
                String both = endOfStderr + Raw.of(bytes);
                endOfStderr = both.substring(Math.max(0, both.length() - BUFFER_BYTES));
            }
        } catch (IOException closed) {
            // What has been read will do.
        }
    }
}
