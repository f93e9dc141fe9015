package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import taskfarm.input.Settings;
import taskfarm.job.Needs;
import taskfarm.os.UserError;

/** The job file's settings as options, which set the default for every line. */
final class DefaultSettings {
    @Option(names = "--cores", paramLabel = "N", description = "Default for cores=: the cores that a job takes.")
    @Nullable
    String cores;

    @Option(
            names = "--ranks",
            paramLabel = "N",
            description = "Default for ranks=: an MPI job of N ranks, each with those cores.")
    @Nullable
    String mpiRanks;

    @Option(names = "--mem", paramLabel = "SIZE", description = "Default for mem=: its memory, such as 2G; enforced.")
    @Nullable
    String memory;

    @Option(names = "--gpus", paramLabel = "N", description = "Default for gpus=: its GPUs, or a share such as 0.25.")
    @Nullable
    String gpus;

    @Option(names = "--time", paramLabel = "D", description = "Default for time=: its expected run time, such as 10m.")
    @Nullable
    String time;

    @Option(names = "--timeout", paramLabel = "D", description = "Default for timeout=: stop it after this long.")
    @Nullable
    String timeout;

    @Option(names = "--host", paramLabel = "GLOB", description = "Default for host=: only on hosts of such a name.")
    @Nullable
    String host;

    @Option(names = "--cpu", paramLabel = "FLAGS", description = "Default for cpu=: only with these CPU flags.")
    @Nullable
    String cpu;

    @Option(names = "--arch", paramLabel = "ARCH", description = "Default for arch=: only on x86_64, or aarch64.")
    @Nullable
    String arch;

    @Option(names = "--mhz", paramLabel = "N", description = "Default for mhz=: only on hosts at least this fast.")
    @Nullable
    String mhz;

    @Option(names = "--expect", paramLabel = "FILE", description = "Default for expect=: a file that it must write.")
    List<String> expect = new ArrayList<>();

    @Option(
            names = "--checkpoint",
            paramLabel = "SIGNAL",
            description = "Default for checkpoint=: the signal that makes it save its state.")
    @Nullable
    String checkpoint;

    Needs needs() {
        Settings settings = new Settings(Needs.NONE);
        set(settings, "cores", cores);
        set(settings, "ranks", mpiRanks);
        set(settings, "mem", memory);
        set(settings, "gpus", gpus);
        set(settings, "time", time);
        set(settings, "timeout", timeout);
        set(settings, "host", host);
        set(settings, "cpu", cpu);
        set(settings, "arch", arch);
        set(settings, "mhz", mhz);
        set(settings, "checkpoint", checkpoint);
        for (String file : expect) {
            set(settings, "expect", file);
        }
        return settings.needs();
    }

    private static void set(Settings settings, String key, @Nullable String value) {
        try {
            if (value != null) {
                settings.set(key, value);
            }
        } catch (UserError mistake) {
            throw mistake.at("--" + key);
        }
    }
}
